"""Finds the starts of runs of consecutive int32 with numpy, as `process` in src/peers.rs asks."""

import sys
import time

import numpy as np

values = np.fromfile(sys.argv[1], dtype=np.int32)
print("ready", flush=True)
for _ in sys.stdin:
    began = time.perf_counter()
    # The first start, 0, is left out, and adds nothing to the answer.
    starts = np.flatnonzero(np.diff(values) != 1)
    starts += 1
    seconds = time.perf_counter() - began
    rows = np.arange(2, len(starts) + 2, dtype=np.uint64)
    print(int(np.dot(rows, starts.astype(np.uint64))) % 2**63, seconds, flush=True)
