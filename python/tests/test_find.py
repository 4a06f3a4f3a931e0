import pickle

import lanework
import numpy as np
import pyarrow as pa
import pytest
from oracles import occurrences, words


def places(hits):
    return [hit[:4] for hit in hits]


def test_every_column_is_int64():
    for hits in [
        lanework.find("a", "banana"),
        lanework.find("a", ["é", "a"]),
        lanework.find("x", ""),
    ]:
        assert hits.columns == ("record", "start", "end", "pattern", "errors", "strand")
        assert {hits[name].dtype for name in hits.columns} == {np.dtype(np.int64)}


@pytest.mark.parametrize("letters", ["ab", "aé😀\n"])
@pytest.mark.parametrize("container", [list, pa.array, lambda texts: np.array(texts, object)])
def test_offsets_index_each_string(letters, container, dice, device):
    texts = [*words(dice, letters, 60, 12), None, letters]
    patterns = [word for word in words(dice, letters, 8, 3) if word]
    finder = lanework.Finder(patterns, device=device)
    expected = occurrences(patterns, texts)
    assert places(finder.find(container(texts))) == expected
    counts = [sum(hit[3] == index for hit in expected) for index in range(len(patterns))]
    assert finder.count(container(texts)).tolist() == counts

    whole = "".join(filter(None, texts))
    assert places(finder.find(whole)) == occurrences(patterns, [whole])
    assert finder.count(whole).sum() == len(occurrences(patterns, [whole]))
    encoded = [pattern.encode() for pattern in patterns]
    assert places(finder.find(whole.encode())) == occurrences(encoded, [whole.encode()])


@pytest.mark.parametrize(
    ("letters", "patterns", "options"),
    [
        ("abé", ["abéa", "bb"], {"max_edits": 1}),
        ("ab\n", ["a\nb", "abba"], {"max_edits": 1, "all_ends": True}),
        ("abÉé", ["aéb"], {"mismatches": 1, "ignore_case": True, "no_overlap": True}),
        ("ACGTn", ["ACRT"], {"alphabet": "dna", "max_edits": 1}),
        ("ACGT", ["ACT"], {"alphabet": "dna", "mismatches": 1, "pam": "NG"}),
    ],
)
def test_a_list_gives_the_hits_of_each_text_alone(letters, patterns, options, dice, device):
    texts, finder = words(dice, letters, 80, 15), lanework.Finder(patterns, **options)
    expected = [(index, *hit[1:]) for index, text in enumerate(texts) for hit in finder.find(text)]
    assert len(expected) > 10
    assert list(finder.find(texts, device=device)) == expected


def test_bytes_of_two_records_make_no_character():
    assert len(lanework.find("é", [b"a\xc3", b"\xa9"], mismatches=0)) == 0
    assert places(lanework.find("ab", [b"\xc3", b"\xa9b", b"a\xc3", b"\xa9"], mismatches=1)) == [
        (1, 0, 2, 0),
        (2, 0, 2, 0),
    ]


def test_the_options_of_the_command():
    assert lanework.find("AA", "AAAA", no_overlap=True).start.tolist() == [0, 2]
    assert lanework.find("AA", ["AAA", "AAA"], max_count=3).record.tolist() == [0, 0, 1]
    assert lanework.find("café", "un cafe", max_edits=1)[0] == (0, 3, 7, 0, 1, 0)
    assert lanework.find("AAC", "aacGUU", alphabet="dna").strand.tolist() == [1, -1]
    assert len(lanework.find("AAC", "aacGUU", alphabet="dna", strand="+", case_sensitive=True)) == 0


def test_case_may_be_said_either_way():
    assert len(lanework.find("a", "A", case_sensitive=False)) == 1
    assert len(lanework.find("aac", "AAC", alphabet="dna", ignore_case=False)) == 0
    assert lanework.distance("a", "A", case_sensitive=False) == 0
    with pytest.raises(ValueError, match="case always matters"):
        lanework.score("a", "A", case_sensitive=False)


def test_a_finder_survives_a_pickle():
    patterns = ["he", "she"]
    finder = lanework.Finder(patterns, ignore_case=True)
    patterns.clear()
    assert pickle.loads(pickle.dumps(finder)).find("usHErs").pattern.tolist() == [1, 0]
    assert lanework.Finder(word for word in ["he"]).count("the hen").tolist() == [2]


def test_a_long_list_with_edits_is_searched_in_batches():
    texts = ["x" * 999 + "colour"] * 20_000 + ["x" * (17 << 20) + "color"]
    hits = lanework.find("colour", texts, max_edits=1)
    assert hits.record.tolist() == list(range(20_001))
    assert hits.start.tolist() == [999] * 20_000 + [17 << 20]


def test_only_dna_has_two_strands_and_unknown_bases():
    with pytest.raises(ValueError, match="only DNA has a reverse strand"):
        lanework.find("A", "A", strand="both")
    assert lanework.find("ANNC", "ax?c", alphabet="dna").start.tolist() == [0]
