import itertools

import lanework
import lanework.files
import numpy as np
import pyarrow as pa
import pytest
from oracles import stretches


def test_runs_are_half_open():
    found = lanework.runs([10, 11, 12, 15, 16, 19])
    assert (found.start.tolist(), found.end.tolist()) == ([0, 3, 5], [3, 5, 6])
    assert found.start.dtype == found.end.dtype == np.int64
    assert len(lanework.runs([])) == len(lanework.runs("")) == 0


@pytest.mark.parametrize(
    ("step", "follows"),
    [
        (0, lambda a, b: a == b),
        (-1, lambda a, b: b - a == -1),
        ((1, 2), lambda a, b: 1 <= b - a <= 2),
        ((None, 0), lambda a, b: b <= a),
    ],
)
def test_steps_and_lengths(step, follows, dice, device):
    values = list(itertools.accumulate(dice.choices([-1, 0, 1, 2, 3], k=3000)))
    expected = [(start, end) for start, end in stretches(values, follows) if end - start >= 2]
    assert (
        list(lanework.runs(np.array(values, np.int16), step=step, min_length=2, device=device))
        == expected
    )


def test_differences_never_wrap():
    assert len(lanework.runs(np.array([255, 0], np.uint8))) == 2
    assert len(lanework.runs([2**64 - 2, 2**64 - 1])) == 1


def test_gaps_are_of_values():
    assert list(lanework.runs([-2, 0, 0, 1, 5], gaps=True)) == [(-1, 0), (2, 5)]
    assert list(lanework.runs(np.array([-128, 120, 123], np.int8), gaps=True, min_length=3)) == [
        (-127, 120)
    ]
    with pytest.raises(ValueError, match="sort"):
        lanework.runs([2, 1], gaps=True)


@pytest.mark.parametrize("other", ["c", "é"])
def test_letters_are_indexed_by_code_point(other):
    text = f"{other}{other}NnNaa{other}"
    assert list(lanework.runs(text, min_length=2)) == [(0, 2), (5, 7)]
    assert list(lanework.runs(text, of="n", ignore_case=True)) == [(2, 5)]
    assert list(lanework.runs(text, of=other)) == [(0, 2), (7, 8)]
    assert (
        list(lanework.runs(b"aab")) == list(lanework.runs(memoryview(b"aab"))) == [(0, 2), (2, 3)]
    )


def test_changing_the_ends_cannot_change_the_starts():
    ends = lanework.runs([1, 2, 5]).end
    with pytest.raises(ValueError, match="read-only"):
        ends -= 1


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        (pa.array([1.5]), TypeError, "a column of integers, not of double"),
        (pa.array([True]), TypeError, "a column of integers, not of bool"),
        ([2**64], ValueError, "must all fit int64, or all fit uint64"),
        ([-1, 2**63], ValueError, "must all fit int64, or all fit uint64"),
    ],
)
def test_a_wrong_type_is_named_beside_the_right_one(values, error, message):
    with pytest.raises(error, match=message):
        lanework.runs(values)


@pytest.mark.parametrize("is_dates", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"step": (1, 2)}, {"min_length": 2}, {"gaps": True, "min_length": 2}]
)
def test_groups_give_what_the_file_job_gives(tmp_path, dice, device, is_dates, options):
    values = np.cumsum([dice.choice([0, 0, 1, 1, 2]) for _ in range(300)]) - 50
    values = values.astype("datetime64[D]") if is_dates else values
    groups = [dice.choice("cab") for _ in values]
    rows = "".join(f"{group},{value}\n" for group, value in zip(groups, values, strict=True))
    (tmp_path / "t.csv").write_text("who,when\n" + rows)
    expected = list(
        lanework.files.runs(tmp_path / "t.csv", column="when", group_by="who", **options)
    )
    found = lanework.runs(values, groups=groups, device=device, **options)
    if "gaps" in options:
        columns = [
            found.group,
            found.start,
            found.end - (np.timedelta64(1, "D") if is_dates else 1),
        ]
    else:
        columns = [found.group, found.start, found.end - 1, found.first, found.last, found.length]
    assert expected
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == expected


def test_a_time_counts_as_its_day_where_it_was_taken():
    times = pa.array(
        np.array(["1969-12-31T03:00", "1970-01-01T03:00", "1970-01-01T06:00"], "M8[s]")
    )
    for zone, first, length in [(None, "1969-12-31", 2), ("-05:00", "1969-12-30", 3)]:
        column = times.cast(pa.timestamp("s", zone))
        for values in (column, column.to_pandas(), column.to_pylist()):
            [run] = lanework.runs(values).to_arrow().to_pylist()
            assert (run["end"], str(run["first"]), run["length"]) == (3, first, length)
    assert len(lanework.runs(times[:0], groups=[])) == 0
    for nulls in (
        np.array(["NaT"], "M8[D]"),
        [None, times[0].as_py()],
        np.ma.array(times, mask=[0, 1, 0]),
    ):
        with pytest.raises(ValueError, match="null"):
            lanework.runs(nulls)
    assert lanework.runs(list(times.to_numpy()), groups=["a", np.nan, "a"]).group.tolist() == [
        "a",
        None,
    ]
    with pytest.raises(ValueError, match="2 groups for 3 values"):
        lanework.runs(times, groups=[1, 2])
    with pytest.raises(ValueError, match="less than"):
        lanework.runs(times[::-1], gaps=True)
