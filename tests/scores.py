"""Checks scored alignment against Biopython, parasail, BLAST+ and bcftools.

Usage: scores.py PROGRAM
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import parasail
from Bio import Align
from Bio.Align import substitution_matrices
from Bio.Seq import reverse_complement

PROGRAM = Path(sys.argv[1]).resolve()
MATRICES = Path("src/align/scored/data").resolve()
RESIDUES = "ARNDCQEGHILKMFPSTWYV"
dice = random.Random(1)


def run(command):
    done = subprocess.run(command, shell=True, check=True, capture_output=True, text=True)
    return [line.split("\t") for line in done.stdout.splitlines()]


def write(name, sequences):
    Path(name).write_text("".join(f">s{n}\n{one}\n" for n, one in enumerate(sequences)))


def fresh(letters, length):
    return "".join(dice.choices(letters, k=length))


def mutant(parent, letters, rate):
    def change(letter):
        return dice.choice([fresh(letters, 1)] * 8 + ["", letter + fresh(letters, 3)])

    return "".join(change(letter) if dice.random() < rate else letter for letter in parent)


def check_scores(letters, flags, matrix, opening, extension):
    """The peers charge a gap's first letter with its opening."""
    targets = [fresh(letters, dice.randrange(20, 700)) for _ in range(40)]
    queries = [fresh(letters, 9) + mutant(one[15:], letters, 0.3) for one in targets]
    write("t.fa", targets), write("q.fa", queries)
    first, theirs = opening + extension, parasail.Matrix(str(matrix))
    for mode, function in [
        ("global", parasail.nw),
        ("prefix", parasail.sg_de),
        ("infix", parasail.sg_dx),
        ("overlap", parasail.sg),
        ("local", parasail.sw),
    ]:
        rows = run(f"{PROGRAM} score t.fa q.fa --no-header --strand + --mode {mode} {flags}")
        ours = [int(row[2]) for row in rows]
        expected = [
            function(q, t, first, extension, theirs).score for t, q in zip(targets, queries)
        ]
        assert ours == [max(one, 0) if mode == "overlap" else one for one in expected], (
            flags,
            mode,
        )
        if mode in ("global", "local"):
            aligner = Align.PairwiseAligner(mode=mode)
            aligner.substitution_matrix = substitution_matrices.read(matrix)
            aligner.open_gap_score, aligner.extend_gap_score = -first, -extension
            assert ours == [aligner.score(*pair) for pair in zip(targets, queries)], (flags, mode)


def check_blast(letters, peer, flags, rate):
    """BLAST's heuristic may miss the best alignment, so most rows must agree, and not all."""
    targets = [fresh(letters, dice.randrange(80, 900)) for _ in range(300)]
    queries = [mutant(one[10 : dice.randrange(70, 300)], letters, rate) for one in targets[:40]]
    if letters == "ACGT":
        queries[::2] = map(reverse_complement, queries[::2])
    write("t.fa", targets), write("q.fa", queries)
    run(f"makeblastdb -in t.fa -dbtype {'nucl' if letters == 'ACGT' else 'prot'}")
    theirs = {
        tuple(row[:2]): row for row in reversed(run(f"{peer} -db t.fa -query q.fa -outfmt 6"))
    }
    search = f"{PROGRAM} align t.fa q.fa --all-pairs --mode local --top 1 --format blast {flags}"
    pairs = [(row, theirs[tuple(row[:2])]) for row in run(search) if tuple(row[:2]) in theirs]
    alike = [(ours, other) for ours, other in pairs if ours[11] == other[11]]
    assert len(alike) >= 35, (peer, pairs)
    for ours, other in alike:
        assert 0.9 * float(other[10]) <= float(ours[10]) <= 1.1 * float(other[10]), (ours, other)
    assert sum(ours == other for ours, other in alike) >= 20, (peer, alike)


def check_deletion():
    genome = fresh("ACGT", 3000)
    sample = genome[:1500] + genome[1550:]
    reads = [mutant(sample[start : start + 400], "ACGT", 0.002) for start in range(1000, 1600, 10)]
    reads[::2] = map(reverse_complement, reads[::2])
    write("genome.fa", [genome])
    scores = "I" * 1000
    records = (f"@r{n}\n{one}\n+\n{scores[: len(one)]}\n" for n, one in enumerate(reads))
    Path("reads.fq").write_text("".join(records))
    run(f"{PROGRAM} align genome.fa reads.fq --mode local --scoring minimap2 -o reads.bam")
    call = "samtools sort reads.bam | bcftools mpileup -f genome.fa - | bcftools call -mv"
    variants = [row for row in run(call) if not row[0].startswith("#")]
    assert [len(row[3]) - len(row[4]) for row in variants] == [50], variants


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("bases").write_text(
        "  A C G T *\n"
        + "".join(
            f"{row} " + " ".join("2" if row == own else "-3" for own in "ACGT*") + "\n"
            for row in "ACGT*"
        )
    )
    check_scores("ACGT", "", "bases", 5, 2)
    check_scores("ACGT", "--scoring bases --gap-open 0", "bases", 0, 1)
    for name, gaps in [("BLOSUM62", (11, 1)), ("BLOSUM45", (14, 2)), ("PAM30", (9, 1))]:
        check_scores(RESIDUES + "BZX", f"--scoring {name}", MATRICES / name, *gaps)
    for name in sorted(matrix.name for matrix in MATRICES.glob("[BP]*")):
        peer = f"blastp -comp_based_stats 0 -matrix {name}"
        check_blast(RESIDUES, peer, f"--scoring {name}", 0.25)
    check_blast("ACGT", "blastn -task blastn -dust no", "", 0.08)
    doubled = "-reward 2 -penalty -4 -gapopen 4 -gapextend 4"
    flags = "--mismatch 4 --gap-open 4 --gap-extend 4"
    check_blast("ACGT", f"blastn -task blastn -dust no {doubled}", flags, 0.08)
    for match, mismatch, opening, extension in [(1, 3, 5, 2), (3, 4, 6, 3), (4, 6, 10, 4)]:
        theirs = f"-reward {match} -penalty -{mismatch} -gapopen {opening} -gapextend {extension}"
        flags = (
            f"--match {match} --mismatch {mismatch} --gap-open {opening} --gap-extend {extension}"
        )
        check_blast("ACGT", f"blastn -task blastn -dust no {theirs}", flags, 0.05)
    check_deletion()
print("Biopython, parasail, BLAST+ and bcftools agree")
