import lanework
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from oracles import levenshtein, words


def test_two_strings_give_an_int(dice):
    for longest in [5, 70, 200]:
        for letters in ["ab", "aéж😀"]:
            pairs = zip(
                words(dice, letters, 8, longest), words(dice, letters, 8, longest), strict=True
            )
            for target, query in pairs:
                assert lanework.distance(target, query) == levenshtein(target, query)
    assert lanework.distance("é" * 2000, "e" + "é" * 1999) == 1
    assert lanework.distance("é".encode(), b"e") == 2
    assert lanework.distance(target="kitten", query="sitting", device="cpu") == 3


@pytest.mark.parametrize("padding", ["", "T" * 2000])
def test_the_options_of_the_command(padding):
    assert lanework.distance(padding + "a kitten!", "kitten", mode="infix") == 0
    assert lanework.distance(padding + "kitten", padding + "sitting", max_distance=1) == 2
    assert lanework.distance(padding + "acgu", padding + "ACGT", alphabet="dna") == 0
    assert (
        lanework.distance(padding + "AAC", "GTT", alphabet="dna", strand="both", mode="infix") == 0
    )
    assert lanework.distance(padding + "ab", padding + "b", algorithm="masek-paterson") == 1


def test_two_lists_are_paired_off(dice, device):
    targets, queries = words(dice, "abé", 50, 20), words(dice, "abé", 50, 20)
    expected = list(map(levenshtein, targets, queries))
    assert lanework.distance(targets, queries, device=device).tolist() == expected
    assert lanework.distance(targets, queries, max_distance=6).tolist() == [
        min(d, 7) for d in expected
    ]
    for lone in ["abab", ["abab"]]:
        expected = [min(levenshtein("abab", other), 4) for other in targets]
        assert lanework.distance(lone, targets, max_distance=3).tolist() == expected
        assert lanework.distance(targets, lone, max_distance=3).tolist() == expected
    assert lanework.distance([], []).tolist() == []


def test_a_matrix_has_a_row_for_each_target(dice, device):
    targets, queries = words(dice, "abé", 7, 9), words(dice, "abé", 12, 9)
    expected = [[levenshtein(target, query) for query in queries] for target in targets]
    assert lanework.cdist(targets, queries, device=device).tolist() == expected
    assert (lanework.cdist(targets, queries, max_distance=2) == np.minimum(expected, 3)).all()
    assert lanework.cdist(["a kitten", "kit"], ["kitten"], mode="infix").tolist() == [[0], [3]]
    assert lanework.cdist([], queries).shape == (0, 12)


def test_pairs_are_the_near_cells_of_the_matrix(dice, device):
    names, others = words(dice, "abc", 60, 6), words(dice, "abc", 9, 6)
    every = [
        (t, q, levenshtein(names[t], names[q])) for q in range(60) for t in range(60) if t != q
    ]
    near = [pair for pair in every if pair[0] < pair[1] and pair[2] <= 1]
    assert list(lanework.pairs(names, max_distance=1, device=device)) == near
    nearest = [
        min((pair for pair in every if pair[1] == q), key=lambda pair: pair[2]) for q in range(60)
    ]
    assert list(lanework.pairs(names, top=1, device=device)) == nearest
    matrix = lanework.cdist(names, others)
    found = lanework.pairs(names, others, 2)
    assert (matrix[found.target, found.query] == found.distance).all()
    assert len(found) == (matrix <= 2).sum()
    assert list(lanework.pairs(["AAC"], ["GTT"], alphabet="dna", strand="both")) == [(0, 0, 0, -1)]


def test_alignments(device):
    assert lanework.align("kitten", "sitting", device=device) == (3, 0, 6, "6M1I", 0)
    assert lanework.align("éé kitten", "kiten", mode="infix", eqx=True) == (1, 3, 9, "2=1D3=", 0)
    assert lanework.align("kitten", "sitting", max_distance=2) is None
    found = lanework.align(["flaw", "dog", None], ["lawn", "cats", ""], max_distance=2)
    assert found.to_arrow().to_pydict()["cigar"] == ["1D3M1I", None, None]
    assert found.distance.tolist() == [2, None, None]
    assert lanework.align(["ab", "b"], "b").cigar.tolist() == ["1D1M", "1M"]


def test_nulls_stay_null():
    targets, queries = ["a", None, "abc", "b"], ["b", "b", "", None]
    expected = [1, None, 3, None]
    assert lanework.distance(targets, queries).tolist() == expected
    assert lanework.distance(pa.array(targets), pa.array(queries)).to_pylist() == expected
    series = lanework.distance(pd.Series(targets, index=list("wxyz")), queries)
    assert series.equals(pd.Series(expected, index=list("wxyz"), dtype="Int64"))
    assert lanework.cdist(pa.array(targets[:2]), queries[2:]).tolist() == [[1, None], [None, None]]
    assert list(lanework.pairs(pa.array(targets), top=1)) == [(3, 0, 1), (0, 2, 2), (0, 3, 1)]
