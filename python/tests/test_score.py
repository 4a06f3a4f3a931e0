from pathlib import Path

import lanework
import numpy as np
import pyarrow as pa
import pytest
from lanework import files

PROTEIN = {"alphabet": "protein", "mode": "local"}


def test_two_strings():
    assert lanework.score("kitten", "sitting") == -5
    assert (
        lanework.score("kitten", "sitting", match=1, mismatch=1, gap_open=(9, 0), gap_extend=1) == 1
    )
    assert lanework.score("kitten", "sitting", min_score=0) is None
    found = lanework.align("HEAGAWGHEE", "pawheae", scoring="blosum62", mode="local")
    assert found[:5] == (17, 0, 3, 3, 6) and found.cigar == "3M"
    found = lanework.align("TTGATTACATT", "CCTGTAATC", alphabet="dna", mode="local", eqx=True)
    assert found == lanework.ScoredAlignment(14, 2, 9, 2, 9, 1.0, "7=", -1)
    assert lanework.align("AAAA", "CCCC", mode="overlap") is None


def test_lists_keep_a_place_for_each_pair():
    targets = ["WCW", None, "PPP"]
    assert lanework.score(targets, "WCW", **PROTEIN).tolist() == [31, None, 0]
    assert lanework.score(pa.array(targets), "WCW", min_score=1, **PROTEIN).to_pylist() == [
        31,
        None,
        None,
    ]
    found = lanework.align(targets, "WCW", **PROTEIN)
    assert found.score.tolist() == [31, None, None] and found.identity.tolist() == [1.0, None, None]


def test_all_pairs():
    targets, queries = ["PPPP", "CWCW", "WWCC"], ["WCW", "PP"]
    matrix = lanework.cdist(targets, queries, **PROTEIN)
    assert matrix.dtype == np.int64 and matrix.tolist() == [[0, 14], [31, 0], [20, 0]]
    best = lanework.pairs(targets, queries, top=1, **PROTEIN)
    assert (best.target.tolist(), best.score.tolist()) == ([1, 0], [31, 14])
    both = lanework.pairs(["GATTACA", "TGTAATC"], alphabet="dna", mode="local")
    assert (both.score.tolist(), both.strand.tolist()) == ([14], [-1])


def test_mistakes():
    with pytest.raises(ValueError, match="`match` contradicts a matrix"):
        lanework.score("A", "A", scoring="pam30", match=1)
    with pytest.raises(ValueError, match="`max_distance` is for edit distances"):
        lanework.align("A", "A", mode="local", max_distance=1)
    with pytest.raises(ValueError, match="gap_open=-1 is out of range"):
        lanework.score("A", "A", gap_open=-1)
    with pytest.raises(ValueError, match="needs scores"):
        lanework.distance("A", "A", mode="local")
    with pytest.raises(TypeError, match="'top'"):
        lanework.score("A", "A", top=1)


def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pair.fa").write_text(">t\nTTGATTACATT\n>q\nCCTGTAATC\n")
    Path("matrix").write_text("  A X\nA 5 0\nX 0 1\n")
    assert files.score("pair.fa", mode="local").score.tolist() == [14]
    assert files.score("pair.fa", scoring=Path("matrix"), min_score=100).score.tolist() == []
    found = files.align("pair.fa", mode="local")
    assert (found.query_start[0], found.identity[0], found.strand[0]) == (2, 1.0, "-")
    files.align("pair.fa", mode="local", output="hits.m8")
    assert Path("hits.m8").read_text().startswith("q\tt\t100.000\t7\t0\t0\t3\t9\t9\t3\t")
