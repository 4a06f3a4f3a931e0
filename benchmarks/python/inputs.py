"""Times whole commands on inputs as people have them: packed, in many files, or in BAM.

Usage: inputs.py [FILTER...], with `lanework` and the peers on the path. The inputs take up to 30 GB
in the temporary folder, and each answer is checked.
"""

import gzip
import lzma
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

CORPORA = {
    "fastq": "/usr/share/doc/gasic/examples/reads/SRR059298_subset.fastq.gz",
    "fasta": "/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz",
    "english": "/usr/share/dictd/gcide.dict.dz",
    "pacbio": "/usr/share/doc/wtdbg2-examples/selfSampleData.tar.gz",
}
# It cannot overlap itself, so `bytes.count` finds all its hits.
ADAPTER = "GATCGGAAGAGC"
FIND = f"lanework find -c --no-header --strand + {ADAPTER}"
END_BLOCK_BYTES = 28
GB = 10**9


class Race(NamedTuple):
    ours: str
    peer: str | None
    answer: bytes | None
    """What our command prints. Without it, the peer must print the same, in any order."""
    unpacked: int = 0


@cache
def corpus(name: str) -> bytes:
    if (packed := Path(os.environ.get("LANEWORK_BENCH_DATA", ""), f"{name}.xz")).exists():
        return lzma.decompress(packed.read_bytes())
    if name != "pacbio":
        return gzip.decompress(Path(CORPORA[name]).read_bytes())
    with tarfile.open(CORPORA[name]) as archive:
        reads = archive.extractfile("selfSampleData/pacbio_filtered.fastq")
        assert reads is not None
        return b"".join(reads.readline() for _ in range(4 * 1000))


def run(command: str) -> bytes:
    return subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=True).stdout


def repeated(name: str, unit: bytes, times: int, start: bytes = b"", end: bytes = b"") -> str:
    with open(name, "wb") as file:
        file.writelines([start, *[unit] * times, end])
    return name


def hits(name: str, times: int) -> bytes:
    lines = corpus(name).split(b"\n")
    letters = b"".join(lines[1:]) if name == "fasta" else b"\n".join(lines[1::4])
    return b"%b\t%d\n" % (ADAPTER.encode(), times * letters.upper().count(ADAPTER.encode()))


def times_in(name: str, size: int) -> int:
    return round(size / len(corpus(name)))


@cache
def plain(name: str, times: int) -> str:
    return repeated(f"{times}.{name}.plain", corpus(name), times)


@cache
def gzipped(name: str, times: int) -> str:
    run(f"pigz < {plain(name, times)} > {times}.{name}.gz")
    return f"{times}.{name}.gz"


@cache
def blocks(extension: str, size: int) -> tuple[str, int]:
    """Illumina reads in BGZF or BAM that unpack to about this size, and how often they repeat."""
    keep_all = f"lanework find {'ACGT' * 20} --records -v {plain('fastq', 1)} -o unit.{extension}"
    units = []
    for flags in ("", "--no-header"):
        run(f"{keep_all} {flags}")
        units.append(Path(f"unit.{extension}").read_bytes())
    times = round(size / len(gzip.decompress(units[1])))
    first, unit = (one[:-END_BLOCK_BYTES] for one in units)
    name = repeated(f"{size}.{extension}", unit, times - 1, first, units[0][-END_BLOCK_BYTES:])
    return name, times


def one_gzip(name: str, size: int, flags: str, peer: str) -> Race:
    times = times_in(name, size)
    file = gzipped(name, times)
    return Race(f"{FIND} {flags} {file}", f"{peer} {file} > /dev/null", hits(name, times), size)


def many_gzips() -> Race:
    os.mkdir("gzips")
    for number in range(80):
        shutil.copy(gzipped("fastq", 1), f"gzips/{number}.fq.gz")
    size = 80 * len(corpus("fastq"))
    return Race(f"{FIND} gzips", f"{FIND} {blocks('fq.gz', size)[0]}", hits("fastq", 80), size)


def on_gpu(extension: str, counts: bool, cores: int) -> Race:
    file, times = blocks(extension, 20 * GB)
    command = "lanework count --no-header --top 1" if counts else FIND
    letters = b"".join(corpus("fastq").split(b"\n")[1::4])
    most, base = max((letters.count(base), base) for base in b"ACGT")
    answer = b"%c\t%d\n" % (base, most * times) if counts else hits("fastq", times)
    ours = f"taskset -c 0-{cores - 1} {command} {file}"
    return Race(ours, f"{ours} --device cpu", answer, 20 * GB)


@cache
def small_files() -> str:
    text = corpus("english").decode("latin1").encode("ascii", "ignore")
    for number, start in enumerate(range(0, 1900 * 20_000, 1900)):
        os.makedirs(f"small/{number // 200}", exist_ok=True)
        Path(f"small/{number // 200}/{number}").write_bytes(text[start : start + 20_000])
    return "small"


def word(folder: Callable[[], str], pattern: str, cores: int) -> Race:
    limit, path = f"taskset -c 0-{cores - 1}", folder()
    ours = f"{limit} lanework find --lines --as text {pattern} {path} 2> /dev/null"
    return Race(ours, f"{limit} rg --no-ignore -F -n {pattern} {path}", None)


def source_tree() -> str:
    return os.environ.get("LANEWORK_BENCH_TREE", sysconfig.get_path("stdlib"))


def packing() -> Race:
    file = plain("fastq", times := times_in("fastq", 2 * GB))
    ours = f"lanework find {'ACGT' * 5} --records -v {file} -o out.fq.gz"
    peer = f"pigz < {file} > out.gz"
    run(f"{ours} && pigz -dc out.fq.gz | cmp - {file}")
    share = os.path.getsize("out.fq.gz") / os.path.getsize(gzipped("fastq", times))
    print(f"{'':28}{share:.3f} of its size")
    return Race(ours, peer, b"", 2 * GB)


def primer_in_bam() -> Race:
    file, times = blocks("bam", GB // 2)
    peer = f"samtools fastq {file} > /dev/null 2>&1"
    return Race(f"{FIND} -j 1 {file}", peer, hits("fastq", times), GB // 2)


@cache
def pairs_job() -> str:
    """Aligns stretches of human DNA, each with itself after some letters are changed."""
    letters, chance = b"".join(corpus("fasta").split(b"\n")[20_000:400_000]), random.Random(1)
    pairs = []
    for start in range(0, len(letters) - 150, 300):
        query = bytearray(target := letters[start : start + 150])
        for _ in range(15):
            query[chance.randrange(150)] = chance.choice(b"ACGT")
        pairs.append(b">t%d\n%b\n>q%d\n%b\n" % (start, target, start, bytes(query)))
    unit = b"".join(pairs)
    job = f"lanework align --interleaved --device cpu {repeated('pairs', unit, GB // len(unit))}"
    if run(f"{job} | cksum") != run(f"{job} -j 1 | cksum"):
        sys.exit("the alignments differ")
    return f"{job} -o /dev/null"


def short_pairs(limit: str) -> Race:
    return Race(pairs_job(), f"{limit} {pairs_job()} -j 1", b"", GB)


def sudokus() -> Race:
    collection = Path(os.environ["LANEWORK_TEST_DATA"], "sudoku", "17_clue.txt.gz")
    lines = gzip.decompress(collection.read_bytes()).splitlines()
    puzzles = [line + b"\n" for line in lines if not line.startswith(b"#")]
    times = round(10**7 / len(puzzles))
    job = f"lanework sudoku {repeated('puzzles', b''.join(puzzles), times)} -o out.tsv"
    if int(run(f"{job} && grep -c unique out.tsv")) != times * len(puzzles):
        sys.exit("some puzzles were not solved")
    return Race(job, None, b"")


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for name in ("fastq", "pacbio", "fasta"):
        yield f"gzip/{name}", partial(one_gzip, name, 2 * GB, "", "rapidgzip -d -c")
        yield f"two-cores/{name}", partial(one_gzip, name, GB // 2, "-j 2", f"{FIND} -j 1")
    yield "gzip/80-files", many_gzips
    for cores in (16, 2):
        yield f"files/small/{cores}", partial(word, small_files, "Sherlock", cores)
        yield f"files/tree/{cores}", partial(word, source_tree, "deprecated_since", cores)
    yield "pack", packing
    yield "samtools", primer_in_bam
    # Under `-j 1` a second thread still reads.
    yield "pairs/one-thread", partial(short_pairs, "")
    yield "pairs/one-core", partial(short_pairs, "taskset -c 0")
    yield "sudoku", sudokus
    for extension in ("fq.gz", "bam"):
        for cores in (16, 4):
            for job in ("find", "count"):
                name = f"gpu/{extension}/{job}/{cores}"
                yield name, partial(on_gpu, extension, job == "count", cores)


def timed(command: str) -> tuple[float, bytes]:
    """The median of three to eleven runs, or one if that is slow, and what they print."""
    seconds: list[float] = []
    while len(seconds) < (11 if sum(seconds) < 1 else 3) and min(seconds, default=0) < 3:
        run("rm -rf out.*")
        began = time.perf_counter()
        ran = subprocess.run(command, shell=True, stdout=subprocess.PIPE, check=False)
        seconds.append(time.perf_counter() - began)
        # A search that finds nothing exits with 1.
        if ran.returncode > 1:
            sys.exit(f"{command} failed")
    return statistics.median(seconds), ran.stdout


def main(all_races: Iterator[tuple[str, Callable[[], Race]]]) -> None:
    print(f"{'':28}{'seconds':>8}{'GB/s':>8}{'peer':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, make in all_races:
            if not name.startswith(tuple(sys.argv[1:] or [""])):
                continue
            race = make()
            os.sync()
            (ours, printed), (peer, expected) = timed(race.ours), (0.0, b"")
            if race.peer:
                peer, expected = timed(race.peer)
            expected = expected if race.answer is None else race.answer
            if sorted(printed.splitlines()) != sorted(expected.splitlines()):
                sys.exit(f"{name}: the answer is wrong")
            rate = race.unpacked / GB / ours
            print(f"{name:28}{ours:8.3f}{rate:8.2f}{peer:8.3f}{peer / ours:8.2f}", flush=True)


if __name__ == "__main__":
    main(races())
