import re
from collections import Counter

import lanework
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import words


def test_strings_count_by_character_and_bytes_by_value(device):
    assert list(lanework.count("béaab😀", device=device).items()) == [
        ("a", 2),
        ("b", 2),
        ("é", 1),
        ("😀", 1),
    ]
    assert lanework.count(b"aab", device=device) == {97: 2, 98: 1}
    assert lanework.count("é", by="byte", device=device) == {0xA9: 1, 0xC3: 1}
    assert lanework.count(b"a\xff", by="char", device=device) == {"a": 1, b"\xff": 1}
    assert lanework.count(["ab", None, "b"], device=device) == {"a": 1, "b": 2}
    assert lanework.count([b"\xc3", b"\xa9\n"], by="char") == {"\n": 1, b"\xa9": 1, b"\xc3": 1}
    assert lanework.count("") == lanework.count([]) == lanework.count(b"") == {}


def test_bases_ignore_case_and_space():
    assert lanework.count("Aa c\n", by="base") == {"A": 2, "C": 1}
    assert lanework.count("Aa c\n", by="base", case_sensitive=True) == {"A": 1, "a": 1, "c": 1}


def test_the_most_frequent_come_first_and_ties_ascend():
    assert list(lanework.count("dccbbaaa", top=3)) == ["a", "b", "c"]
    assert lanework.count([5, 5, -1], min_count=2) == {5: 2}


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
def test_integers_of_every_type(dtype, dice, device):
    limits = np.iinfo(dtype)
    values = dice.choices([limits.min, limits.max, 0, 1, 77], k=500)
    assert lanework.count(np.array(values, dtype), device=device) == Counter(values)


def test_null_integers_are_counted_apart():
    assert lanework.count(pa.array([3, None, 3, None, None])) == {3: 2, None: 3}
    assert lanework.count([2**63, None, 1]) == {1: 1, 2**63: 1, None: 1}


def test_bytes_give_256_counts(dice, device):
    data = np.frombuffer(dice.randbytes(1 << 20), np.uint8)
    counts = lanework.count_bytes(data, device=device)
    assert counts.dtype == np.int64
    assert counts.tolist() == np.bincount(data, minlength=256).tolist()


@pytest.mark.parametrize("k", [1, 5, 32])
def test_kmers_of_each_sequence_count_with_their_reverse_complements(k, dice, device):
    sequences = words(dice, "ACGT" * 20 + "N", 40, 90)
    windows = [one[at : at + k] for one in sequences for at in range(len(one) - k + 1)]
    windows = [window for window in windows if "N" not in window]
    opposite = str.maketrans("ACGT", "TGCA")
    expected = Counter(min(window, window.translate(opposite)[::-1]) for window in windows)

    counts = lanework.count_kmers(sequences, k, device=device)
    assert list(counts) == sorted(expected.items())
    assert counts.to_pandas().to_dict("list") == {
        "kmer": sorted(expected),
        "count": counts.count.tolist(),
    }
    assert dict(lanework.count_kmers(sequences, k, forward_only=True)) == Counter(windows)
    frequent = sorted(expected.items(), key=lambda row: (-row[1], row[0]))
    assert list(lanework.count_kmers(sequences, k, top=5)) == frequent[:5]


def test_kmers_have_codes():
    counts = lanework.count_kmers("AACAACG", 3, min_count=2)
    assert (counts.kmer.tolist(), counts.code.tolist(), counts.count.tolist()) == (
        ["AAC"],
        [1],
        [2],
    )
    assert lanework.count_kmers("", 3).to_pandas().shape == (0, 2)


def test_results_can_be_changed_in_place():
    counts = lanework.count_bytes(b"aa")
    counts += 1
    assert counts[ord("a")] == 3


@pytest.mark.parametrize("column", [list, pa.array, pd.Series, pl.Series])
def test_the_strings_of_a_column_count_by_value_line_and_word(column, device, dice):
    cells = [*words(dice, "aÉé \n", 300, 4), None, "a string of more than fifteen bytes", None]
    texts = [cell for cell in cells if cell is not None]
    strings = {
        "value": texts,
        "line": [line for text in texts for line in text.splitlines() or [""]],
        "word": re.findall(r"\w+", " ".join(texts)),
    }
    for by, own in strings.items():
        expected = sorted(Counter(map(str.lower, own)).items()) + [(None, 2)] * (by == "value")
        found = lanework.count(column(cells), by=by, ignore_case=True, device=device)
        assert list(found.items()) == expected
        top = lanework.count(column(cells), by=by, ignore_case=True, top=3, device=device)
        assert list(top.items()) == sorted(expected, key=lambda row: -row[1])[:3]


def test_the_lines_and_words_of_one_text_keep_its_type():
    assert lanework.count("b\r\n\nb", by="line") == {"": 1, "b": 2}
    assert lanework.count(b"a\xffb a", by="word", min_count=2) == {b"a": 2}
    with pytest.raises(TypeError, match="not one text"):
        lanework.count("ab", by="value")
    with pytest.raises(ValueError, match="ignore_case"):
        lanework.count("ab", ignore_case=True)
