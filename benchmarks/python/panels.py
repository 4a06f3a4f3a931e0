"""Times whole searches for panels of primers, guides and barcodes, and for words with their context.

Usage: panels.py [FILTER...], with `lanework` and the peers on the path. Each answer is checked.
"""

import gzip
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from inputs import GB, Race, corpus, main, plain, repeated, run, times_in

THREADS = len(os.sched_getaffinity(0))
COMPLEMENTS = bytes.maketrans(b"ACGT", b"TGCA")
# 515F and 806R, and what their sites look like on the forward strand.
PRIMERS = "GTGYCAGCMGCCGCGGTAA GGACTACNVGGGTWTCTAAT"
PRODUCT = rb"GTG[CT]CAGC[AC]GCCGCGGTAA.{100,999}?ATTAGA[AT]ACCC[CGT].GTAGTCC"
Panel = list[bytes]


def letters(chance: random.Random, count: int) -> bytes:
    return bytes(chance.choices(b"ACGT", k=count))


def other_strand(sequence: bytes) -> bytes:
    return sequence.translate(COMPLEMENTS)[::-1]


def saved(name: str, panel: Panel) -> str:
    Path(name).write_bytes(b"".join(b">p%d\n%b\n" % entry for entry in enumerate(panel)))
    return name


def fastq(reads: list[bytes]) -> bytes:
    return b"".join(
        b"@r%d\n%b\n+\n%b\n" % (number, read, b"I" * len(read)) for number, read in enumerate(reads)
    )


@cache
def illumina() -> list[bytes]:
    return corpus("fastq").split(b"\n")[1::4]


@cache
def e_coli() -> bytes:
    file = Path(os.environ["LANEWORK_TEST_DATA"], "align", "genomes", "MG1655-K12.fasta.gz")
    return b"".join(gzip.decompress(file.read_bytes()).splitlines()[1:])


def poly_t(chance: random.Random) -> Panel:
    return [letters(chance, 16) + b"T" * 20 for _ in range(384)]


def padded(chance: random.Random) -> Panel:
    return [b"N" * 8 + letters(chance, 20) + b"N" * 8 for _ in range(384)]


def adapters(chance: random.Random) -> Panel:
    truseq = b"GATCGGAAGAGCACACGTCTGAACTCCAGTCAC%bATCTCGTATGCCGTCTTCTGCTTG"
    nextera = b"CTGTCTCTTATACACATCTCCGAGCCCACGAGACTAAGGCGAATCTCGTATGCCGTCTTCTGCTT"
    return [truseq % letters(chance, 8) for _ in range(384)] + [nextera]


def hits_in(text: bytes, pattern: bytes, mismatches: int) -> int:
    """In reads that line feeds part."""
    codes, starts = np.frombuffer(text, np.uint8), len(text) - len(pattern) + 1
    errors = np.zeros(starts, np.uint8)
    for place, letter in enumerate(pattern):
        if letter != ord("N"):
            errors += codes[place:][:starts] != letter
    found = np.flatnonzero(errors <= mismatches)
    return sum(b"\n" not in text[start : start + len(pattern)] for start in found)


def real_panel(make: Callable[[random.Random], Panel], mismatches: int) -> Race:
    """Beside random patterns, on reads with tails of A, of which one in 100 has a pattern of each."""
    chance = random.Random(1)
    panel = make(chance)
    others = [letters(chance, len(pattern)) for pattern in panel]
    reads = [read + b"A" * 28 for read in illumina()[:5000]]
    for at in range(0, len(reads), 100):
        reads[at] += chance.choice(panel).replace(b"N", b"C") + chance.choice(others)
    unit, text = fastq(reads), b"\n".join(reads)
    times = GB // 16 * THREADS // len(unit)
    job = f"lanework find {repeated('tailed.fq', unit, times)} -c --no-header --device cpu"
    job += f" --mismatches {mismatches} -f"
    counts = (
        sum(hits_in(text, needle, mismatches) for needle in (one, other_strand(one)))
        for one in panel
    )
    answer = b"".join(b"p%d\t%d\n" % (number, times * own) for number, own in enumerate(counts))
    ours, peer = (f"{job} {saved(*own)}" for own in (("real.fa", panel), ("random.fa", others)))
    return Race(ours, peer, answer, times * len(unit))


def stretches(count: int, ending: bytes) -> str:
    """Stretches of 20 letters of human DNA, each of which has this behind it."""
    genome, chance = b"".join(corpus("fasta").split(b"\n")[1:]).upper(), random.Random(1)
    site, panel = re.compile(b"([ACGT]{20})" + ending), set[bytes]()
    while len(panel) < count:
        if found := site.match(genome, chance.randrange(len(genome))):
            panel.add(found[1])
    return saved("stretches.fa", sorted(panel))


def probes(device: str) -> Race:
    job = f"lanework find -c -k 2 -f {stretches(10_000, b'')} {plain('fasta', 1)} --device"
    return Race(
        f"{job} {device} 2> /dev/null", f"{job} cuda 2> /dev/null", None, len(corpus("fasta"))
    )


def guides() -> Race:
    genome = plain("fasta", times_in("fasta", GB))
    job = f"lanework find -c -k 3 --pam NGG -f {stretches(1000, b'.GG')} {genome} --device"
    return Race(f"{job} cuda", f"{job} cpu", None, GB)


def amplicons() -> Race:
    contigs = [e_coli()[start : start + 100_000] for start in range(0, len(e_coli()), 100_000)]
    products = sum(
        len(re.findall(PRODUCT, b"%b\n%b" % (one, other_strand(one)))) for one in contigs
    )
    file = repeated("contigs.fa", Path(saved("unit.fa", contigs)).read_bytes(), 50)
    ours = f"lanework amplicons -j 1 --no-header {PRIMERS} {file} | wc -l"
    peer = "seqkit amplicon --quiet -j 1 --bed -F {} -R {} {}".format(*PRIMERS.split(), file)
    return Race(ours, peer, b"%d\n" % (50 * products), os.path.getsize(file))


def split() -> Race:
    chance, panel = random.Random(1), Panel()
    while len(panel) < 96:
        new = letters(chance, 10)
        if all(sum(a != b for a, b in zip(new, old, strict=True)) >= 3 for old in panel):
            panel.append(new)

    def misread(barcode: bytes) -> bytes:
        return bytes(chance.choice(b"ACGT") if chance.random() < 0.02 else own for own in barcode)

    unit = fastq([misread(chance.choice(panel)) + read for read in illumina()])
    file, sheet = repeated("coded.fq", unit, 2 * GB // len(unit)), saved("barcodes.fa", panel)
    ours = f"lanework find -f {sheet} --mismatches 1 --within :10 --trim before --split out.ours"
    ours += f" {file} > /dev/null"
    peer = f"mkdir out.peer && cutadapt --quiet -j {THREADS} -e 1 --no-indels -g ^file:{sheet}"
    peer += f" -o out.peer/{{name}}.fastq {file}"
    if run(f"{ours} && cat out.ours/p* | cksum") != run(f"{peer} && cat out.peer/p* | cksum"):
        sys.exit("the splits differ")
    return Race(ours, peer, b"", 2 * GB)


def screen(size: int) -> Race:
    """Removes the reads of E. coli, which are one in 20. Both sides must keep the same."""
    chance, reads = random.Random(1), list(illumina())
    for at in range(0, len(reads), 20):
        start = chance.randrange(len(e_coli()) - 72)
        reads[at] = e_coli()[start : start + 72]
    unit, genome = fastq(reads), saved("genome.fa", [e_coli()])
    file = repeated("mixed.fq", unit, max(size // len(unit), 1))
    ours = f"lanework find --kmers 31 -f {genome} --records -v {file}"
    peer = f"bbduk.sh -Xmx4g threads={THREADS} k=31 maskmiddle=f forbidn=t ordered=t ref={genome}"
    peer += f" in={file} out=stdout.fq int=f 2> /dev/null"
    return Race(f"{ours} | grep ^@r | cksum", f"{peer} | grep ^@r | cksum", None, size)


def words(flags: str, pattern: str) -> Race:
    job = f"{flags} {pattern} {plain('english', times_in('english', 2 * GB))} | cksum"
    return Race(f"lanework find --lines --as text {job}", f"rg -F -n {job}", None, 2 * GB)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for make in (poly_t, padded, adapters):
        for mismatches in range(3):
            yield f"panel/{make.__name__}/{mismatches}", partial(real_panel, make, mismatches)
    for device in ("cpu", "auto"):
        yield f"probes/{device}", partial(probes, device)
    yield "guides", guides
    yield "amplicons", amplicons
    yield "split", split
    yield "screen", partial(screen, 2 * GB)
    for pattern in ("Sherlock", "which"):
        yield f"words/-w/{pattern}", partial(words, "-w", pattern)
        yield f"words/-C/{pattern}", partial(words, "-C 2", pattern)


if __name__ == "__main__":
    main(races())
