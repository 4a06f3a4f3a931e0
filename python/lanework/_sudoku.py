"""Sudoku puzzles."""

from typing import Any, Unpack

import numpy as np

from lanework import _arrow, _core
from lanework._arrays import HOST, Array, Home, borrow, refuse_path
from lanework._options import Engine
from lanework._table import Table

__all__ = ["solve_sudoku"]

# By the library's codes.
_STATUSES = np.array(["none", "unique", "multiple", "invalid", "solved"], object)
_GRIDS = ([81], [9, 9])


def solve_sudoku(
    puzzles: object,
    *,
    first: bool = False,
    count: bool = False,
    limit: int = 1_000_000,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> Any:
    """A `Table` of `solution status` with a row for each puzzle, or one such row for one puzzle.

    A puzzle is a string of 81 cells, where a blank is 0, ".", "_", "*" or "x", or integers in the
    shape (81,) or (9, 9). Its solution has the same form, and is `None` or zeros if there is none.

    The status is "unique", "multiple" with the smallest solution, "none", or "invalid" when two
    clues conflict. `first` skips the proof of uniqueness, and gives "solved" with any solution.
    `count` gives `solutions exact` instead, where `exact` is false once `limit` is reached.
    """
    if first and count:
        raise ValueError("first and count exclude each other")
    puzzles = puzzles.decode() if isinstance(puzzles, bytes) else puzzles
    strings = _strings(puzzles)
    if strings is None:
        cells, home = _cells(puzzles)
        is_lone = cells.shape in _GRIDS
    else:
        cells, home = borrow(_core.parse_puzzles(strings))
        is_lone = isinstance(puzzles, str)
    options, length = {"device": device, **engine}, int(np.prod(cells.shape)) // 81
    nulls = np.array([text is None for text in strings or ()], bool)

    if count:
        counts = home.adopt(_core.count_solutions(cells, {"limit": limit, **options}))
        counts = np.ma.array(counts, mask=nulls) if nulls.any() else counts
        table = Table(length, {"solutions": counts, "exact": home.wide(lambda: counts < limit)})
        return table[0] if is_lone else table

    found, codes = _core.solve_puzzles(cells, {"first": first, **options})
    solutions = home.adopt(found)
    if strings is None:
        solutions = solutions.reshape([1] * is_lone + cells.shape)
    else:
        solutions = _spell(solutions)

    def statuses() -> Array:
        names = _STATUSES[np.array(codes.to_list(), int)]
        names[nulls.nonzero()] = None
        return names

    table = Table(length, {"solution": solutions, "status": statuses})
    return table[0]._replace(solution=solutions[0]) if is_lone else table


def _strings(puzzles: Any) -> list[str | None] | None:
    """The puzzles, if they are strings."""
    refuse_path(puzzles)
    if isinstance(puzzles, str):
        return [puzzles]
    if _arrow.is_column(puzzles):
        puzzles = _arrow.column(puzzles).to_pylist()
    if isinstance(puzzles, np.ndarray) and puzzles.dtype.kind in "OTU":
        puzzles = puzzles.tolist()
    if not isinstance(puzzles, list | tuple) or not all(
        isinstance(one, str | None) for one in puzzles
    ):
        return None
    return list(puzzles)


def _cells(puzzles: Any) -> tuple[_core.Array, Home]:
    cells, home = borrow(puzzles)
    if cells.shape not in _GRIDS and cells.shape[1:] not in _GRIDS:
        shape = tuple(cells.shape)
        raise ValueError(f"puzzles have the shape (81,), (9, 9), (n, 81) or (n, 9, 9), not {shape}")
    if cells.integer_type == "uint8":
        return cells, home
    values: Any = puzzles if home != HOST else np.asarray(puzzles)
    if ((values < 0) | (values > 9)).any():
        raise ValueError("a cell's value must be from 0 to 9")
    return borrow(values.byte() if home.library == "torch" else values.astype(np.uint8))


def _spell(cells: Any) -> Any:
    strings = (cells + ord("0")).view("S81").astype(str).astype(object)
    strings[cells[::81] == 0] = None
    return strings
