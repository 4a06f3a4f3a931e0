import lanework
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import words
from rapidfuzz import distance

METRICS = {
    "levenshtein": distance.Levenshtein,
    "osa": distance.OSA,
    "hamming": distance.Hamming,
    "indel": distance.Indel,
}


@pytest.mark.parametrize("metric", METRICS)
def test_metrics_and_similarities_are_those_of_rapidfuzz(dice, metric):
    rows, peer = words(dice, "abé", 40, 8) + words(dice, "ab", 5, 150), METRICS[metric]
    expected = [[peer.distance(target, query) for query in rows] for target in rows]
    assert lanework.cdist(rows, rows, metric=metric).tolist() == expected
    assert lanework.distance(rows, rows[3], metric=metric).tolist() == expected[3]
    similar = lanework.pairs(rows, rows, min_similarity=0.6, metric=metric)
    shares = {
        (t, q): peer.normalized_similarity(rows[t], rows[q]) for q in range(45) for t in range(45)
    }
    kept = {pair: share for pair, share in shares.items() if share > 0.6 - 1e-9}
    assert list(zip(similar.target, similar.query, strict=True)) == list(kept)
    assert similar.similarity.tolist() == pytest.approx(list(kept.values()))


def test_an_index_gives_what_pairs_does(dice):
    targets, queries = [None, *words(dice, "abcd", 3000, 9)], [*words(dice, "abcD", 20, 9), None]
    index = lanework.Index(targets, 1, ignore_case=True)
    for top in [None, 2]:
        expected = lanework.pairs(targets, queries, 1, top, ignore_case=True)
        assert len(expected) > 5
        assert list(index.pairs(queries, top)) == list(expected)
    assert lanework.Index(["cat", "dog"]).pairs("dig", top=1).target.tolist() == [1]


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_clusters_are_labelled_by_their_representatives(column):
    names = column(["Meier", None, "MÉYER", "Maier", "Meyer"])
    labels = lanework.cluster(names, 1, fold=True)
    assert np.asarray(labels)[[0, 2, 3, 4]].tolist() == [2, 2, 3, 2]
    assert pa.array(labels).null_count == 1
    counts = np.array([9, 0, 1, 1, 1])
    assert np.asarray(lanework.cluster(names, 1, fold=True, counts=counts))[4] == 0


def test_files_are_joined_and_clustered(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("id;name\n1;Meyer\n2;Smith\n3;meier\n")
    options = {"column": "name", "ignore_case": True, "min_similarity": 0.8}
    found = lanework.files.distance(path, all_pairs=True, show=True, **options)
    assert [tuple(row) for row in found] == [("1", "3", 1, 0.8, "Meyer", "meier")]
    assert lanework.files.cluster(path, **options).size.tolist() == [2, 1, 2]
    lanework.files.cluster(path, output=tmp_path / "kept.csv", representatives=True, **options)
    assert (tmp_path / "kept.csv").read_text() == "id;name\n1;Meyer\n2;Smith\n"


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="`max_distance` or `min_similarity`"):
        lanework.cluster(["a"])
    with pytest.raises(ValueError, match="one count for each"):
        lanework.cluster(["a"], 1, counts=[1, 2])
    with pytest.raises(ValueError, match="from 0 to 1"):
        lanework.pairs(["a", "b"], min_similarity=2)
    with pytest.raises(ValueError, match="not for alignments"):
        lanework.align("a", "b", metric="osa")
