"""Checks that Biopython reads lanework's MAF, and that samtools reads its SAM and agrees on NM.

Usage: readers.py PROGRAM
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from Bio import Align
from Bio.Seq import reverse_complement


def run(*command):
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    assert not done.stderr, done.stderr
    return done.stdout


def mutant(dice, letters):
    changes = (dice.choice(["", "N", "R", "a", base + "G"]) for base in letters)
    return "".join(c if dice.random() < 0.1 else base for base, c in zip(letters, changes))


def write_inputs(folder):
    """Two targets with N, IUPAC codes and lower case, and reads of both strands."""
    dice = random.Random(1)
    letters = "ACGT" * 20 + "acgtNRY"
    targets = {name: "".join(dice.choices(letters, k=3000)) for name in ["chr1", "gi|2|x.1"]}
    reads = {}
    for number in range(40):
        start = dice.randrange(2500)
        read = mutant(dice, dice.choice(list(targets.values()))[start : start + 20 + 12 * number])
        reads[f"read{number}"] = reverse_complement(read) if number % 2 else read
    for name, records in [("targets.fa", targets), ("reads.fa", reads)]:
        (folder / name).write_text("".join(f">{n}\n{s}\n" for n, s in records.items()))
    return targets | reads


def check_maf(path, sequences, distances):
    alignments = list(Align.parse(path, "maf"))
    assert [alignment.score for alignment in alignments] == distances
    for alignment in alignments:
        for record, row, places in zip(alignment.sequences, alignment, alignment.coordinates):
            whole = sequences[record.id]
            part = whole[min(places) : max(places)]
            assert len(record) == len(whole)
            assert row.replace("-", "") == (
                part if places[0] <= places[-1] else reverse_complement(part)
            )
        assert sum(a != b for a, b in zip(*(row.upper() for row in alignment))) == alignment.score


def tags(sam, name):
    records = (line.split("\t") for line in sam.splitlines() if not line.startswith("@"))
    return [int(tag[5:]) for fields in records for tag in fields[11:] if tag.startswith(name)]


def check_sam(path, targets, distances):
    bam, bare = path.with_suffix(".bam"), path.with_suffix(".bare.sam")
    run("samtools", "sort", "-o", bam, path)
    run("samtools", "index", bam)
    run("samtools", "view", "-h", "-x", "NM", "-o", bare, path)
    ours = path.read_text()
    assert tags(ours, "ed") == distances
    assert tags(ours, "NM") == tags(run("samtools", "calmd", bare, targets), "NM") != distances


def main(program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sequences = write_inputs(folder)
        inputs = [folder / "targets.fa", folder / "reads.fa", "--all-pairs", "--strand", "both"]
        for mode in ["global", "prefix", "infix"]:
            flags = [*inputs, "--mode", mode]
            rows = run(program, "distance", *flags, "--no-header").splitlines()
            distances = [int(row.split("\t")[2]) for row in rows]
            assert len(distances) == 80
            run(program, "align", *flags, "-o", folder / "out.maf")
            check_maf(folder / "out.maf", sequences, distances)
            for cigar in [[], ["--eqx"]]:
                run(program, "align", *flags, *cigar, "-o", folder / "out.sam")
                check_sam(folder / "out.sam", inputs[0], distances)
    print("Biopython reads the MAF, and samtools the SAM")


main(sys.argv[1])
