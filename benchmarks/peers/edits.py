"""Runs edlib, rapidfuzz, StringZillas or pyopal for the benchmark, as src/edits/peers.rs describes."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Work = Callable[[], Any]


def edlib_work(job: str, targets: list[str], queries: list[str]) -> Work:
    import edlib

    task = "path" if job == "Alignments" else "distance"
    pairs = [(query.encode(), target.encode()) for target, query in zip(targets, queries)]
    return lambda: [edlib.align(*pair, task=task)["editDistance"] for pair in pairs]


def rapidfuzz_work(job: str, targets: list[str], queries: list[str]) -> Work:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    if job == "Matrix":
        return lambda: process.cdist(queries, targets, scorer=Levenshtein.distance, workers=1)

    def with_hint(hint: int | None) -> Work:
        if job == "Distances":
            scorer = Levenshtein.distance
            return lambda: process.cpdist(targets, queries, scorer=scorer, score_hint=hint)
        pairs = list(zip(targets, queries))
        return lambda: [len(Levenshtein.editops(*pair, score_hint=hint)) for pair in pairs]

    # A hint makes it double a band, which is hopeless to do without at a million letters.
    hints = [32] if len(targets[0]) > 100_000 else [None, 32]
    works = [with_hint(hint) for hint in hints]
    return min(works, key=lambda work: timed(work)[1]) if len(works) > 1 else works[0]


def stringzillas_work(_job: str, targets: list[str], queries: list[str]) -> Work:
    import stringzilla
    import stringzillas

    device = stringzillas.DeviceScope(gpu_device=0)
    engine = stringzillas.LevenshteinDistances(capabilities=device)
    rows, columns = stringzilla.Strs(queries), stringzilla.Strs(targets)
    return lambda: engine(rows, columns, device=device)


def pyopal_work(matrix: str, targets: list[str], queries: list[str]) -> Work:
    import pyopal
    from scoring_matrices import ScoringMatrix

    text = "\n".join(line[1:] for line in Path(matrix).read_text().splitlines()[1:])
    aligner = pyopal.Aligner(ScoringMatrix.from_str(text), gap_open=12, gap_extend=1)
    database = pyopal.Database(targets, alphabet=aligner.alphabet)
    return lambda: [one.score for query in queries for one in aligner.align(query, database)]


def timed(work: Work) -> tuple[int, float]:
    began = time.perf_counter()
    distances = work()
    seconds = time.perf_counter() - began
    total = sum(distances) if isinstance(distances, list) else distances.sum(dtype="uint64")
    return int(total), seconds


def main() -> None:
    peer, job, path, *matrix = sys.argv[1:]
    lines = Path(path).read_text().splitlines()
    peers = {"edlib": edlib_work, "rapidfuzz": rapidfuzz_work, "StringZillas": stringzillas_work}
    if peer == "pyopal":
        work = pyopal_work(matrix[0], lines[: lines.index("")], lines[lines.index("") + 1 :])
    else:
        work = peers[peer](job, lines[0::2], lines[1::2])
    print("ready", flush=True)
    for _ in sys.stdin:
        print(*timed(work), flush=True)


main()
