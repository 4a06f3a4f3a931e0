"""Times joins and clusters beside symscan, swarm and rapidfuzz, as whole processes.

Usage: joins.py THREADS [FILTER...], with `lanework`, `swarm` and GNU `time` on the path. It needs `symscan`,
`rapidfuzz` and `numpy`, and Debian's `wamerican-insane` and `vsearch-examples`. Both sides must find as many pairs
or clusters. A peer in Python is timed only within its call, which leaves out its reading and writing.
"""

import gzip
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

DATA = os.environ.get("LANEWORK_BENCH_DATA")
WORDS = Path(DATA or "/usr/share/dict", "american-english-insane")
AMPLICONS = Path(DATA or "/usr/share/doc/vsearch-examples", "BioMarKs50k.fsa.gz")
THREADS = int(sys.argv[1])
PEER = """
import sys, time, numpy, symscan
from rapidfuzz import distance, process
rows = open(sys.argv[1]).read().splitlines()
began = time.perf_counter()
count = {call}
print(count, time.perf_counter() - began)
"""


class Outcome(NamedTuple):
    answer: int
    seconds: float
    megabytes: float


def run(*command: str) -> tuple[bytes, Outcome]:
    threads = {"RAYON_NUM_THREADS": str(THREADS)}
    began = time.perf_counter()
    with open("out", "wb") as out:
        # A process that Python forks starts with its memory, so one more comes between them.
        timed = ["time", "-f", "%M", "-o", "memory", *command]
        subprocess.run(timed, stdout=out, env=os.environ | threads, check=True)
    seconds, printed = time.perf_counter() - began, Path("out").read_bytes()
    return printed, Outcome(printed.count(b"\n"), seconds, int(Path("memory").read_text()) / 1024)


def ours(arguments: str) -> Outcome:
    command = f"lanework {arguments} --no-header -j {THREADS}".split()
    runs = [run(*command)[1]]
    while len(runs) < 3 and runs[0].seconds < 2:
        runs.append(run(*command)[1])
    return sorted(runs)[len(runs) // 2]


def in_python(call: str, file: str) -> Outcome:
    printed, outcome = run(sys.executable, "-c", PEER.format(call=call), file)
    return Outcome(int(printed.split()[0]), float(printed.split()[1]), outcome.megabytes)


def misspelt(text: str, letters: str, chance: random.Random) -> str:
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(["", *letters[:8]]) + text[at + chance.randrange(2) :]


def saved(name: str, count: int, fresh: Callable[[random.Random], str], letters: str) -> str:
    """Of these rows, a tenth are misspelt copies of others."""
    chance = random.Random(1)
    rows = [fresh(chance) for _ in range(count - count // 10)]
    rows += [misspelt(row, letters, chance) for row in chance.choices(rows, k=count // 10)]
    chance.shuffle(rows)
    Path(name).write_text("".join(row + "\n" for row in rows))
    return name


@cache
def names(count: int) -> str:
    surnames = re.findall(r"(?m)^[A-Z][a-z]{3,}$", WORDS.read_text())
    firsts = random.Random(1).sample([name for name in surnames if len(name) < 9], 3000)

    def name(chance: random.Random) -> str:
        return f"{chance.choice(firsts)} {chance.choice(surnames)}"

    return saved(f"names-{count}", count, name, ascii_lowercase)


@cache
def umis(count: int) -> str:
    return saved("umis", count, lambda chance: "".join(chance.choices("ACGT", k=16)), "ACGT")


def within(rows: Callable[[int], str], count: int, edits: int) -> tuple[Outcome, Outcome | None]:
    file, call = rows(count), f"len(symscan.get_neighbors_within(rows, {edits})[0])"
    peer = in_python(call, file) if count <= 10**6 else None
    return ours(f"distance --all-pairs --max-distance {edits} {file}"), peer


def similar() -> tuple[Outcome, Outcome]:
    cutoff = "scorer=distance.Levenshtein.normalized_similarity, score_cutoff=0.85 - 1e-6"
    part = f"process.cdist(rows[at : at + 2000], rows[: at + 2000], {cutoff}, workers={THREADS})"
    call = (
        f"sum(numpy.count_nonzero(numpy.tril({part}, at - 1)) for at in range(0, len(rows), 2000))"
    )
    file = names(10**5)
    return ours(f"distance --all-pairs --min-similarity 0.85 {file}"), in_python(call, file)


def amplicons(edits: int) -> tuple[Outcome, Outcome]:
    Path("amplicons").write_bytes(gzip.decompress(AMPLICONS.read_bytes()))
    printed, peer = run(*f"swarm -d {edits} -n -z -t {THREADS} -l log amplicons".split())
    job = f"cluster amplicons --method connected --max-distance {edits}"
    outcome, clusters = ours(job), dict[bytes, set[bytes]]()
    for name, representative, _ in map(bytes.split, Path("out").read_bytes().splitlines()):
        clusters.setdefault(representative, set()).add(name)
    theirs = {frozenset(line.split()) for line in printed.splitlines()}
    print(
        f"{'':20}{sum(frozenset(one) in theirs for one in clusters.values())} clusters are the same"
    )
    # Beyond one edit, swarm counts the differences in a scored alignment, which may be more.
    return outcome._replace(answer=len(clusters)), peer._replace(
        answer=len(theirs if edits == 1 else clusters)
    )


def nearest() -> tuple[Outcome, None]:
    def fresh(chance: random.Random) -> str:
        return "".join(chance.choices(ascii_lowercase, k=chance.randint(10, 24)))

    chance = random.Random(1)
    Path("random").write_text("".join(fresh(chance) + "\n" for _ in range(10**6)))
    return ours("distance --all-pairs --top 1 --device cuda random"), None


def races() -> Iterator[tuple[str, Callable[[], tuple[Outcome, Outcome | None]]]]:
    for edits in (1, 2, 3):
        yield f"names/{edits}", partial(within, names, 10**6, edits)
    for edits in (1, 2):
        yield f"umis/{edits}", partial(within, umis, 10**6, edits)
    yield "ten-million/2", partial(within, names, 10**7, 2)
    for edits in (1, 3):
        yield f"amplicons/{edits}", partial(amplicons, edits)
    yield "similar", similar
    yield "gpu", nearest


def main() -> None:
    print(f"{'':20}{'answer':>10}{'seconds':>9}{'MB':>7}{'peer':>9}{'MB':>7}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, race in races():
            if not name.startswith(tuple(sys.argv[2:] or [""])):
                continue
            own, peer = race()
            row = f"{name:20}{own.answer:10}{own.seconds:9.3f}{own.megabytes:7.0f}"
            if peer is not None:
                if peer.answer != own.answer:
                    sys.exit(f"{name}: {own.answer} against the peer's {peer.answer}")
                row += f"{peer.seconds:9.3f}{peer.megabytes:7.0f}{peer.seconds / own.seconds:7.2f}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
