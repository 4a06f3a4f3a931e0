"""Paints raw RGB with OpenCV on one thread, as `process` in src/peers.rs asks."""

import sys
import time

import cv2
import numpy as np

width, radius, ratio = map(int, sys.argv[2:])
bgr = np.fromfile(sys.argv[1], dtype=np.uint8).reshape(-1, width, 3)[:, :, ::-1].copy()
cv2.setNumThreads(1)
print("ready", flush=True)
for _ in sys.stdin:
    began = time.perf_counter()
    painted = cv2.xphoto.oilPainting(bgr, radius, ratio)
    seconds = time.perf_counter() - began
    samples = painted[:, :, ::-1].astype(np.uint64).ravel()
    places = np.arange(1, len(samples) + 1, dtype=np.uint64)
    print(int(np.dot(places, samples)), seconds, flush=True)
