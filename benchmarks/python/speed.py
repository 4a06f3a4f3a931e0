"""Times the installed Python package beside its peers, and checks that their answers agree.

Usage: speed.py [FILTER...]. The rows `gpu/` need torch, `cpu/` rapidfuzz, and `dask/` the extra.
"""

import random
import re
import statistics
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import lanework
import lanework.files
import numpy as np

RANDOM = np.random.default_rng(1)
ACCENTS = str.maketrans("euz", "éüž")


class Race(NamedTuple):
    name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    goal: float
    """The least that the peer's time over ours should be."""
    rounds: int = 11
    calls: int = 1
    agree: Callable[[Any, Any], bool] = np.array_equal


def report(race: Race) -> None:
    """The two take turns, after a round off the clock."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(race.rounds + (race.rounds > 1)):
        answers = []
        for call, seconds in zip((race.ours, race.peer), times, strict=True):
            began = time.perf_counter()
            answers.append(call())
            seconds.append((time.perf_counter() - began) / race.calls)
        if not race.agree(*answers):
            sys.exit(f"{race.name}: the answers differ")
    ours, peer = (statistics.median(seconds[-race.rounds :]) * 1e3 for seconds in times)
    verdict = "" if peer / ours >= race.goal else "  MISSED"
    row = f"{race.name:28}{ours:12.5g} ms{peer:12.5g} ms{peer / ours:8.2f}  goal {race.goal:.3g}"
    print(row + verdict, flush=True)


def english() -> bytes:
    """Python's own manual and sources, which every machine that runs this has."""
    library = Path(sysconfig.get_path("stdlib"))
    return b"".join(path.read_bytes() for path in sorted(library.glob("*.py")))


def gpu() -> Iterator[Race]:
    import torch

    def finished(call: Callable[[Any], Any], tensor: Any) -> Any:
        result = call(tensor)
        torch.cuda.synchronize()
        return result

    def breaks(values: Any) -> Any:
        return (values.diff() != 1).nonzero()

    def same_runs(starts: Any, breaks: Any) -> bool:
        return bool(starts[1:].equal(breaks.view(-1) + 1))

    texts = {"uniform": RANDOM.bytes(1 << 24), "text": english()}
    for name, text in texts.items():
        data = torch.from_numpy(np.resize(np.frombuffer(text, np.uint8), 1 << 30)).cuda()
        calls = lanework.count_bytes, partial(torch.bincount, minlength=256)
        ours, peer = (partial(finished, call, data) for call in calls)
        yield Race(f"gpu/count_bytes/{name}", ours, peer, 12, 31, agree=torch.equal)
    for mean in (2, 16, 1000):
        values = (1 + (torch.rand(1 << 28, device="cuda") < 1 / mean)).cumsum(0).int()
        ours = partial(finished, lambda values: lanework.runs(values).start, values)
        yield Race(
            f"gpu/runs/{mean}", ours, partial(finished, breaks, values), 3, 31, agree=same_runs
        )


def cpu() -> Iterator[Race]:
    from pyarrow import csv
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist, cpdist

    for name, text in {"uniform": RANDOM.bytes(1 << 24), "text": english()}.items():
        data = np.resize(np.frombuffer(text, np.uint8), 1 << 28)
        ours = partial(lanework.count_bytes, data, threads=1, device="cpu")
        yield Race(f"cpu/count_bytes/{name}", ours, partial(np.bincount, data, minlength=256), 8, 5)

    def each(distance: Callable[[str, str], int], pairs: list[tuple[str, str]]) -> list[int]:
        return [distance(target, query) for target, query in pairs]

    known = sorted(set(re.findall(r"\b[a-z]{2,20}\b", english().decode(errors="ignore"))))
    words = random.Random(1).sample(known, 5000)
    cyrillic = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")
    for name, texts in {"ascii": words, "cyrillic": [w.translate(cyrillic) for w in words]}.items():
        pairs = list(zip(texts, reversed(texts), strict=True)) * 20
        mine, other = (
            partial(each, one, pairs) for one in (lanework.distance, Levenshtein.distance)
        )
        yield Race(f"cpu/distance/{name}", mine, other, 1 / 1.5, calls=len(pairs))

    accented = [word.translate(ACCENTS) for word in words]
    for name, texts in {"ascii": words, "accented": accented}.items():
        ours = partial(lanework.cdist, texts, texts[::-1], threads=1, device="cpu")
        peer = partial(cdist, texts, texts[::-1], scorer=Levenshtein.distance, workers=1)
        yield Race(f"cpu/cdist/{name}", ours, peer, 1.5)

    accents = [word.translate(ACCENTS) for word in known]
    for name, texts in {"ascii": known, "accented": accents}.items():
        sides = [random.Random(seed).choices(texts, k=10**6) for seed in (1, 2)]
        ours = partial(lanework.distance, *sides, threads=1, device="cpu")
        peer = partial(cpdist, *sides, scorer=Levenshtein.distance)
        yield Race(f"cpu/distance/lists/{name}", ours, peer, 1.5)

    def through_tsv(genome: Path) -> int:
        lanework.files.find("GAT", genome, output=genome.with_suffix(".tsv"), device="cpu")
        options = csv.ParseOptions(delimiter="\t")
        return len(csv.read_csv(genome.with_suffix(".tsv"), parse_options=options))

    with tempfile.TemporaryDirectory() as folder:
        genome, bases = Path(folder, "genome.fa"), np.frombuffer(b"ACGT", np.uint8)
        genome.write_bytes(
            b">one\n" + bases[RANDOM.integers(0, 4, 320 * 10**6, np.uint8)].tobytes()
        )
        table = partial(lanework.files.find, "GAT", genome, device="cpu")
        yield Race("cpu/files.find", lambda: len(table()), partial(through_tsv, genome), 3, 5)


def dask() -> Iterator[Race]:
    from distributed import Client, LocalCluster
    from lanework import dask as jobs

    def cluster(workers: int) -> Any:
        return LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )

    def dna(length: int) -> str:
        return RANDOM.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes().decode()

    def search(client: Any, guides: list[str], path: Path) -> Any:
        with client.as_current():
            hits: Any = jobs.find(guides, path, mismatches=4, pam="NGG", device="cpu")
            return hits.compute()[["start", "end", "errors"]].to_numpy()

    with tempfile.TemporaryDirectory() as folder, cluster(1) as one, cluster(2) as two:
        path, guides = Path(folder, "genome.fa"), [dna(20) for _ in range(2000)]
        with path.open("w") as genome:
            genome.writelines(f">{number}\n{dna(1_000_000)}\n" for number in range(1000))
        clients = (Client(workers, set_as_default=False) for workers in (two, one))  # type: ignore[no-untyped-call]
        ours, peer = (partial(search, client, guides, path) for client in clients)
        yield Race("dask/two workers", ours, peer, 1.7, rounds=5)


def main() -> None:
    filters = sys.argv[1:] or ["cpu", "dask"]
    print(f"{'':28}{'lanework':>15}{'peer':>15}{'ratio':>8}")
    for family in (gpu, cpu, dask):
        if own := [name for name in filters if name.startswith(family.__name__)]:
            for race in family():
                if race.name.startswith(tuple(own)):
                    report(race)


if __name__ == "__main__":
    main()
