"""Checks lanework's formats against Biopython and samtools.

They must read its MAF, SAM and BAM and agree on NM, and it must read SAM, BAM, GenBank and EMBL as
they do.

Usage: readers.py PROGRAM
"""

import gzip
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from Bio import Align, SeqIO
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord

# No sequence here has it, so every record is kept.
KEEP_ALL = ["find", "ACGT" * 10, "--records", "-v"]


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


def check_same_bam(ours, sam):
    theirs = sam.with_suffix(".theirs.bam")
    run("samtools", "view", "--no-PG", "-o", theirs, sam)
    run("samtools", "quickcheck", "-u", ours)
    assert gzip.decompress(ours.read_bytes()) == gzip.decompress(theirs.read_bytes())
    return theirs


def check_reads(program, folder):
    """Mates on both strands with every type of tag, and a CIGAR too long for its field."""
    dice = random.Random(2)
    tags = "XA:A:x Xa:i:-1 Xb:i:255 Xc:i:-129 Xd:i:65535 Xe:i:-70000 Xf:i:4000000000 XF:f:1.5e-07"
    tags = [*tags.split(), "XG:f:0.25", "XZ:Z:a b", "XH:H:1AE3", "XB:B:c,-1,2", "XC:B:f,1e+08,2"]
    lines = ["@HD\tVN:1.6", "@SQ\tSN:a\tLN:500000000", "@SQ\tSN:b\tLN:500000000"]
    for number, size in enumerate([*range(2, 200), 70_000]):
        cigar = "1M1I" * (size // 2) + "1S" * (size % 2) + f"{8 ** (number % 7)}N"
        for flags in dice.choice([[0], [16, 256], [99, 147], [65, 2113, 145], [64]]):
            place = [dice.choice("ab"), dice.randrange(1, 1 << 28), 60, cigar, "*", 0, 0]
            bases = "".join(dice.choices("ACGTMRSVWYHKDBN", k=size))
            scores = "".join(chr(dice.randrange(33, 127)) for _ in range(size))
            fields = [f"r{number}", flags, *place, bases, scores, *dice.sample(tags, 3)]
            lines.append("\t".join(map(str, fields)))
    sam = folder / "reads.sam"
    sam.write_text("\n".join(lines) + "\n")
    run(program, *KEEP_ALL, sam, "-o", folder / "reads.bam")
    bam = check_same_bam(folder / "reads.bam", sam)
    assert run(program, *KEEP_ALL, bam) == sam.read_text()

    def fastq(path):
        return subprocess.run(["samtools", "fastq", path], capture_output=True, check=True).stdout

    for path in [sam, bam]:
        run(program, *KEEP_ALL, path, "-o", folder / "reads.fq")
        assert (folder / "reads.fq").read_bytes() == fastq(bam)
    run(program, *KEEP_ALL, folder / "reads.fq", "-o", folder / "unaligned.bam")
    assert fastq(folder / "unaligned.bam") == fastq(bam)


def check_flat_files(program, folder, sequences):
    about = {"description": "made up " * 15 + "here", "annotations": {"molecule_type": "DNA"}}
    records = [
        SeqRecord(Seq(letters), f"XX{number:06}.{number}", f"locus{number}", **about)
        for number, letters in enumerate([*sequences.values(), sequences["chr1"] * 50], 1)
    ]
    for kind in ["genbank", "embl"]:
        SeqIO.write(records, folder / "flat", kind)
        run(program, *KEEP_ALL, folder / "flat", "-o", folder / "flat.fa")
        ours, theirs = SeqIO.parse(folder / "flat.fa", "fasta"), SeqIO.parse(folder / "flat", kind)
        assert [(one.description.rstrip("."), one.seq) for one in ours] == [
            (f"{one.id} {one.description}", one.seq) for one in theirs
        ]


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
            run(program, "align", *flags, *cigar, "-o", folder / "ours.bam")
            check_same_bam(folder / "ours.bam", folder / "out.sam")
        check_reads(program, folder)
        check_flat_files(program, folder, sequences)
    print("Biopython and samtools agree with lanework on every format")


main(sys.argv[1])
