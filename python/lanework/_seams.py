"""Joins the runs of integers that shards have found, each in its own values.

A shard's first and last runs may go on in its neighbours. So those two rows of every shard are
brought together and mended, while the rows between them stay where they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

GAP_STEPS = (0, 1)
"""The runs of these steps have the gaps between them."""


class Run(NamedTuple):
    first_index: int
    last_index: int
    first_value: int
    last_value: int


class Edges(NamedTuple):
    """What the others must know of a shard."""

    runs: list[Run]
    """Its first run and its last, if it has that many."""
    is_negative: bool
    is_unsigned: bool


@dataclass
class Patch:
    """What a shard must know of the others."""

    dtype: str
    shift: int = 0
    """The values before it."""
    previous: int | None = None
    """The last of them."""
    before: list[Run] = field(default_factory=list)
    after: list[Run] = field(default_factory=list)
    """With `before`, the finished runs that stand in for its first and its last."""


def edges(rows: "pd.DataFrame") -> Edges:
    places = sorted({0, len(rows) - 1}) if len(rows) else []
    runs = [Run(*(int(rows[name].iloc[at]) for name in Run._fields)) for at in places]
    values = rows[["first_value", "last_value"]].to_numpy()
    return Edges(runs, bool((values < 0).any()), values.dtype == np.uint64)


def check_signs(has_negative: bool, has_huge: bool) -> None:
    if has_negative and has_huge:
        raise ValueError("the values must all fit int64, or all fit uint64")


def patches(shards: Sequence[Edges], steps: tuple[int | None, int | None]) -> list[Patch]:
    is_unsigned = any(shard.is_unsigned for shard in shards)
    check_signs(any(shard.is_negative for shard in shards), is_unsigned)
    least, most = steps
    result: list[Patch] = []
    open_run = None
    for shard in shards:
        shift = open_run.last_index + 1 if open_run else 0
        patch = Patch(
            "uint64" if is_unsigned else "int64", shift, open_run.last_value if open_run else None
        )
        for place, (first, last, *values) in enumerate(shard.runs):
            run = Run(first + shift, last + shift, *values)
            step = run.first_value - open_run.last_value if open_run else 0
            goes_on = (least is None or step >= least) and (most is None or step <= most)
            if open_run and place == 0 and goes_on:
                run = run._replace(
                    first_index=open_run.first_index, first_value=open_run.first_value
                )
            elif open_run:
                patch.before.append(open_run)
            open_run = run
        result.append(patch)
    result[-1].after = [open_run] if open_run else []
    return result


def mended_runs(rows: "pd.DataFrame", patch: Patch, min_length: int) -> "pd.DataFrame":
    import pandas as pd

    columns = {}
    for place, name in enumerate(Run._fields):
        dtype, shift = ("int64", patch.shift) if name.endswith("index") else (patch.dtype, 0)
        before, after = ([run[place] for run in runs] for runs in (patch.before, patch.after))
        inner = rows[name].to_numpy()[1:-1].astype(dtype) + shift
        columns[name] = np.concatenate([np.array(before, dtype), inner, np.array(after, dtype)])
    columns["length"] = columns["last_index"] - columns["first_index"] + 1
    kept = columns["length"] >= min_length
    return pd.DataFrame({name: column[kept] for name, column in columns.items()})


def gaps(rows: "pd.DataFrame", patch: Patch, min_length: int) -> "pd.DataFrame":
    import pandas as pd

    above, below = (
        rows[name].to_numpy().astype(patch.dtype) for name in ("first_value", "last_value")
    )
    if patch.previous is None:
        above, below = above[1:], below[:-1]
    else:
        below = np.concatenate([np.array([patch.previous], patch.dtype), below])[: len(above)]
    if (falls := np.flatnonzero(above < below)).size:
        value, last = above[falls[0]], below[falls[0]]
        raise ValueError(
            f"{value} is less than {last} before it; sort the values to find their gaps"
        )
    # The difference of two int64 may need the 64th bit.
    kept = (above - below).view(np.uint64) > max(min_length, 1)
    return pd.DataFrame({"first_missing": below[kept] + 1, "last_missing": above[kept] - 1})
