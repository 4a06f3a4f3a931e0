"""Every form that data may come in, and every form that results may go to."""

import array
import mmap
import pickle
import re
from pathlib import Path

import lanework
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest


class Foreign:
    """An array of an unknown library that predates DLPack 1.0."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()

    def __dlpack_device__(self):
        return 1, 0


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


def strided(data):
    return np.frombuffer(data[::-1], np.uint8).repeat(3)[::-3]


@pytest.mark.parametrize(
    "form",
    [
        bytearray,
        memoryview,
        mapped,
        strided,
        pa.py_buffer,
        lambda data: memoryview(data).cast("c"),
        lambda data: memoryview(strided(data)),
        lambda data: array.array("B", data),
        lambda data: np.frombuffer(data, np.uint8),
        lambda data: pa.array(data, pa.uint8()),
        lambda data: Foreign(np.frombuffer(data, np.uint8).copy()),
        lambda data: Foreign(strided(data)),
    ],
)
def test_bytes_in_any_form(form):
    assert lanework.find("an", form(b"banana")).start.tolist() == [1, 3]
    assert lanework.count_bytes(form(b"banana"))[ord("a")] == 3
    assert lanework.distance(form(b"banana"), b"bandana") == 1


def test_an_array_of_single_bytes_is_searched_as_one_text_but_too_ambiguous_to_compare():
    letters = np.frombuffer(b"banana", "S1")
    assert lanework.find("an", letters).start.tolist() == [1, 3]
    with pytest.raises(TypeError, match="one sequence or many"):
        lanework.distance(np.array([b"ab", b"c"]), np.array([b"a", b"c"]))
    assert lanework.distance(letters.view("uint8"), b"bandana") == 1
    assert lanework.distance(letters.tolist(), b"a").tolist() == [1, 0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        iter,
        pd.Series,
        pd.Index,
        lambda values: array.array("h", values),
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: np.frombuffer(b"\0" + np.array(values).tobytes(), np.int64, offset=1),
    ],
)
def test_integers_in_any_form(form):
    assert lanework.runs(form([4, 5, 9])).end.tolist() == [2, 3]


@pytest.mark.parametrize(
    "form",
    [
        iter,
        pd.Series,
        lambda texts: pd.Series(texts, dtype=object),
        lambda texts: pd.Series(texts).tolist(),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pa.array(["ab", *texts, "ab"])[1:-1],
        lambda texts: pa.array(texts, pa.large_string()),
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.chunked_array([texts[:1], texts[1:]], pa.string()),
        lambda texts: np.array(texts, np.dtypes.StringDType(na_object=None)),
    ],
)
def test_strings_in_any_form(form):
    hits = lanework.find("ab", form(["éab", None, "", "a", "bab"]))
    assert (hits.record.tolist(), hits.start.tolist()) == ([0, 4], [1, 1])


def test_the_bytes_under_a_null_are_no_text():
    _, offsets, letters = pa.array(["ab", "ab", "ab"]).buffers()
    texts = pa.Array.from_buffers(pa.string(), 3, [pa.py_buffer(b"\x05"), offsets, letters])
    assert lanework.find("ab", texts).record.tolist() == [0, 2]
    assert lanework.count(texts) == {"a": 2, "b": 2}
    assert len(lanework.find("ab", pa.array([None, None]))) == 0


def test_chunks_of_strings_may_pass_two_gibibytes():
    chunks = [pa.array(["a" * (1 << 20)] * 64)] * 32 + [pa.array(["ab"])]
    assert lanework.find("b", pa.chunked_array(chunks)).record.tolist() == [2048]


def peak_growth(call):
    def status(name):
        return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10

    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        pytest.skip("this kernel cannot reset the peak of memory")
    before = status("VmRSS")
    call()
    return status("VmHWM") - before


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text,
        str.encode,
        lambda text: np.frombuffer(text.encode(), np.uint8),
        lambda text: pa.array([text[: len(text) // 2]] * 2),
    ],
)
def test_input_is_not_copied(form):
    size = 128 << 20
    data = form("a" * size)
    assert peak_growth(lambda: lanework.count_bytes(data, device="cpu")) < size / 4
    assert peak_growth(lambda: lanework.find("ab", data, device="cpu")) < size / 4
    assert peak_growth(lambda: np.ones(size, np.uint8)) > size / 2


def test_results_go_into_data_frames_in_one_call():
    hits = lanework.find(["he", "she"], ["ushers", "he"])
    expected = {name: hits[name].tolist() for name in hits.columns}
    assert pa.table(hits).to_pydict() == hits.to_arrow().to_pydict() == expected
    for frame in [pd.DataFrame(hits), hits.to_pandas()]:
        assert frame.to_dict("list") == expected
    assert list(pickle.loads(pickle.dumps(hits))) == list(hits)
    assert pickle.loads(pickle.dumps(hits[-1])).record == 1
    assert (hits[1:], hits[::-2], hits[5:]) == (list(hits)[1:], list(hits)[::-2], [])
    assert repr(hits).splitlines()[2].split() == ["0", "1", "4", "1", "0", "0"]
    assert lanework.align(["a", None], "a").to_pandas()["distance"].dtype == "Int64"


def test_polars_in_and_out():
    pl = pytest.importorskip("polars")
    for dtype in [pl.String, pl.Categorical]:
        texts = pl.Series(["éab", None, "bab"], dtype=dtype)
        assert lanework.distance(texts, "ab").to_list() == [1, None, 1]
        hits = lanework.find("ab", texts)
        for frame in [pl.DataFrame(hits), hits.to_polars()]:
            assert frame.select("record", "start").rows() == [(0, 1), (2, 1)]
    assert lanework.runs(pl.Series([4, 5, 9])).end.tolist() == [2, 3]


GREY = np.zeros((3, 3), np.uint8)
REFUSED = [
    (TypeError, "lanework.files", lambda: lanework.count(Path("a.txt"))),
    (TypeError, "lanework.files", lambda: lanework.find("a", Path("a.txt"))),
    (TypeError, "lanework.files", lambda: lanework.find(Path("a.txt"), "a")),
    (TypeError, "lanework.files", lambda: lanework.runs([Path("a.txt")])),
    (TypeError, "lanework.files", lambda: lanework.distance(Path("a.txt"), "a")),
    (TypeError, "lanework.files", lambda: lanework.paint(Path("a.png"))),
    (TypeError, "lanework.files", lambda: lanework.solve_sudoku(Path("a.txt"))),
    (TypeError, "float64", lambda: lanework.runs([1.5, 2.5])),
    (TypeError, "float32", lambda: lanework.count_bytes(np.zeros(3, np.float32))),
    (TypeError, "uint8, not of int32", lambda: lanework.count_bytes(np.zeros(3, np.int32))),
    (TypeError, "integers", lambda: lanework.count(Foreign(np.zeros(3)))),
    (TypeError, "uint8", lambda: lanework.paint(GREY.astype(np.uint16))),
    (TypeError, "not NoneType", lambda: lanework.find("a", None)),
    (TypeError, "not int", lambda: lanework.distance(5, "a")),
    (TypeError, "item 1 is int", lambda: lanework.find("a", ["a", 5])),
    (TypeError, "all be str", lambda: lanework.cdist(["a", b"a"], ["a"])),
    (TypeError, "not of double", lambda: lanework.runs(pa.array([1.5]))),
    (TypeError, "'edits'", lambda: lanework.find("a", "a", edits=1)),
    (TypeError, "'top'", lambda: lanework.distance("a", "a", top=1)),
    (TypeError, "max_edits", lambda: lanework.find("abc", "a", max_edits="1")),
    (ValueError, r"\(3, 3\)", lambda: lanework.runs(GREY)),
    (ValueError, r"\(3, 3\)", lambda: lanework.find("a", GREY)),
    (ValueError, r"\(3, 3\)", lambda: lanework.solve_sudoku(GREY)),
    (ValueError, "height, width", lambda: lanework.paint(GREY[0])),
    (ValueError, "0 to 9", lambda: lanework.solve_sudoku(np.full(81, 257))),
    (ValueError, "index 1", lambda: lanework.solve_sudoku(["0" * 81, "0" * 80])),
    (ValueError, "null", lambda: lanework.runs(pa.array([1, None, 2]))),
    (ValueError, "masked", lambda: lanework.runs(np.ma.array([1, 2], mask=[0, 1]))),
    (ValueError, "empty", lambda: lanework.find("", "a")),
    (ValueError, "out of range", lambda: lanework.find("abc", "a", max_edits=-1)),
    (ValueError, "1 to 32", lambda: lanework.count_kmers("ACGT", 33)),
    (ValueError, "radius", lambda: lanework.paint(GREY, radius=0)),
    (ValueError, "paired off", lambda: lanework.distance(["a", "b"], ["a", "b", "c"])),
    (ValueError, "not ASCII", lambda: lanework.find("A", "éA", alphabet="dna")),
    (ValueError, "not ASCII", lambda: lanework.distance("é", "A", alphabet="bytes")),
    (ValueError, "surrogate", lambda: lanework.distance("\udc80", "a")),
    (ValueError, "device must be", lambda: lanework.count("a", device="gpu")),
    (lanework.GpuError, "no usable GPU", lambda: lanework.count("a", device="cuda:99")),
]


@pytest.mark.parametrize(("kind", "message", "call"), REFUSED)
def test_bad_input_raises(kind, message, call):
    with pytest.raises(kind, match=message):
        call()
