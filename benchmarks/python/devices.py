"""Times whole commands on each device, from a kilobyte up, to see where `auto` should change over.

Usage: devices.py [FILTER...], with `lanework` on the path of a machine with a GPU.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

RANDOM = np.random.default_rng(1)
# Larger inputs repeat after so many bytes, where that makes no difference to the job.
PERIOD = 16 << 20
STAGES = ("start-up", "reading", "transfer", "kernel", "writing")
# One of the hardest known puzzles, by Arto Inkala.
PUZZLE = b"800000000003600000070090200050007000000045700000100030001000068008500010090000400"


def letters(alphabet: bytes, size: int) -> Any:
    return np.frombuffer(alphabet, np.uint8)[RANDOM.integers(0, len(alphabet), size, np.uint8)]


def repeated(block: bytes, size: int) -> bytes:
    return block * max(size // len(block), 1)


def text(size: int) -> bytes:
    return repeated(letters(b"etaoinshrdlucmfw   \n", min(size, PERIOD)).tobytes(), size)


def records(sequences: Any) -> bytes:
    return b"".join(b">s\n%b\n" % sequence.tobytes() for sequence in sequences)


def genome(size: int) -> bytes:
    return records([letters(b"ACGT", size)])


def contigs(size: int) -> bytes:
    return repeated(genome(min(size, PERIOD)), size)


def reads(size: int) -> bytes:
    return records(letters(b"ACGT", size).reshape(-1, min(size // 2, 1000)))


def proteins(size: int) -> bytes:
    return records(letters(b"ACDEFGHIKLMNPQRSTVWY", size).reshape(-1, 250))


def read_pairs(size: int) -> bytes:
    targets = letters(b"ACGT", min(size, 10**7) // 2).reshape(-1, min(size // 2, 1000))
    changes = letters(b"ACGT", targets.size).reshape(targets.shape)
    queries = np.where(RANDOM.random(targets.shape) < 0.13, changes, targets)
    return repeated(records(np.stack([targets, queries], 1).reshape(2 * len(targets), -1)), size)


def long_pair(size: int) -> bytes:
    return records(letters(b"ACGT", size).reshape(2, -1))


def integers(size: int) -> bytes:
    steps = 1 + (RANDOM.random(min(size, PERIOD) // 4) < 0.001)
    return repeated(steps.cumsum().astype("<i4").tobytes(), size)


def bitmap(size: int) -> bytes:
    side = int((size / 3) ** 0.5) // 4 * 4
    fields = [54 + 3 * side**2, 0, 54, 40, side, side, 1 | 24 << 16, *[0] * 6]
    return b"BM" + np.array(fields, "<u4").tobytes() + RANDOM.bytes(3 * side**2)


def puzzles(size: int) -> bytes:
    orders = (RANDOM.permutation(list(b"123456789")).tolist() for _ in range(12))
    lines = (PUZZLE.translate(bytes.maketrans(b"123456789", bytes(one))) for one in orders)
    return repeated(b"\n".join(lines) + b"\n", size)


class Job(NamedTuple):
    name: str
    command: str
    make: Callable[[int], bytes]
    sizes: list[float]
    scaled: float | None = None
    """For a job that is bound by its kernel, the size at which one thread is timed too."""


JOBS = [
    Job("count", "count", text, [1e3, 1e6, 4e8, 4e9]),
    Job("k-mers", "count --kmers 21 --spectrum", genome, [1e3, 1e6, 3e7, 3e8], 3e8),
    Job("find a word", "find -c fairest", text, [1e3, 1e6, 4e8, 4e9]),
    Job(
        "find guides",
        "find -f guides --mismatches 4 --pam NGG",
        contigs,
        [1e3, 3e7, 3e8, 1e9, 3e9],
        3e8,
    ),
    Job("runs", "runs --dtype i32", integers, [1e3, 1e6, 4e8, 4e9]),
    Job("all pairs", "distance --all-pairs --top 1", reads, [1e3, 1e5, 1e6, 2e6, 6e6], 1e6),
    Job("align reads", "align --interleaved", read_pairs, [1e3, 1e6, 3e8, 3e9], 3e8),
    Job("one long pair", "distance", long_pair, [1e3, 2e5, 2e6, 4e6, 8e6], 2e6),
    Job("scored reads", "align --interleaved --scoring blastn", read_pairs, [1e3, 3e7, 6e8], 3e7),
    Job("scored search", "score --all-pairs --mode local --top 10", proteins, [1e3, 4e5, 2e6], 4e5),
    Job("scored pair", "score", long_pair, [1e3, 2e5, 1e6], 2e5),
    Job("paint", "paint --levels 256 --format jpeg", bitmap, [1e3, 1e6, 3e7, 3e8]),
    Job("sudoku", "sudoku", puzzles, [1e3, 1e6, 2e7, 6e7, 2e8], 2e7),
]


class Run(NamedTuple):
    seconds: float
    stages: str
    """What `--stats` says of the time in each stage."""


def run(command: str, flags: str, folder: str) -> Run:
    words = f"lanework {command} input {flags} --stats -o {os.devnull}".split()
    began = time.perf_counter()
    ran = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if ran.returncode not in (0, 1):
        sys.exit(f"{' '.join(words)} failed: {ran.stderr}")
    lines = (line for line in ran.stderr.splitlines() if line.startswith(STAGES))
    return Run(seconds, ", ".join(" ".join(line.split()) for line in lines))


def measure(command: str, flags: str, folder: str) -> Run:
    """The fastest of a few runs."""
    runs: list[Run] = []
    # A start of the driver now and then takes a second longer, so one slow run is not trusted.
    while len(runs) < 5 and sum(one.seconds for one in runs) < (1.2 if runs[1:] else 2.0):
        runs.append(run(command, flags, folder))
    return min(runs)


def main() -> None:
    print(f"{'':14}{'bytes':>7}{'cpu':>8}{'cuda':>8}{'auto':>8}{'1 thread':>10}")
    jobs = (job for job in JOBS if job.name.startswith(tuple(sys.argv[1:] or [""])))
    with tempfile.TemporaryDirectory() as folder:
        guides = letters(b"ACGT", 20_000).reshape(-1, 20)
        Path(folder, "guides").write_bytes(b"\n".join(map(bytes, guides)))
        for job in jobs:
            for size in job.sizes:
                Path(folder, "input").write_bytes(job.make(int(size)))
                devices = (f"--device {device}" for device in ("cpu", "cuda", "auto"))
                runs = [measure(job.command, flag, folder) for flag in devices]
                cpu, cuda, auto = (one.seconds for one in runs)
                row = f"{job.name:14}{size:7.0e}{cpu:8.3f}{cuda:8.3f}{auto:8.3f}"
                if size == job.scaled:
                    alone = measure(job.command, "--device cpu -j 1", folder)
                    row += f"{alone.seconds / cpu:9.1f}x"
                best = min(cpu, cuda)
                print(row + "  MISSED" * (auto > max(1.15 * best, best + 0.02)), flush=True)
            print(f"{'':14}the last on cuda: {runs[1].stages}")


if __name__ == "__main__":
    main()
