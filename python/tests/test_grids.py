import lanework
import numpy as np
import pyarrow as pa
import pytest
from oracles import PUZZLE, SOLUTION

CELLS = np.array([int(cell) for cell in PUZZLE.replace(".", "0")])


def painted(image, radius, levels):
    bins = np.minimum(image.sum(axis=2, dtype=int) * levels // 765, levels - 1)
    result = np.empty_like(image)
    for y, x in np.ndindex(bins.shape):
        window = np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        chosen = image[window][bins[window] == np.bincount(bins[window].ravel()).argmax()]
        result[y, x] = chosen.sum(axis=0, dtype=int) // len(chosen)
    return result


def test_paint_follows_the_rule(device):
    image = np.random.default_rng(1).integers(0, 256, (14, 23, 4), np.uint8)
    colour = image[..., :3]
    assert (lanework.paint(colour, device=device) == painted(colour, 5, 20)).all()
    assert (lanework.paint(image, 2, 6) == np.dstack([painted(colour, 2, 6), image[..., 3]])).all()
    grey = image[::-1, :, 0].T
    assert (lanework.paint(grey, radius=1) == painted(np.dstack([grey] * 3), 1, 20)[..., 0]).all()
    assert (lanework.paint(colour, opencv_ratio=9) != lanework.paint(colour)).any()


@pytest.mark.parametrize("container", [list, pa.array, np.array])
def test_puzzles_as_strings(container, device):
    found = lanework.solve_sudoku(
        container([PUZZLE, "0" * 81, "11" + "." * 79, None]), device=device
    )
    assert found.status.tolist() == ["unique", "multiple", "invalid", None]
    assert [solution and solution[:9] for solution in found.solution] == [
        SOLUTION[:9],
        "123456789",
        None,
        None,
    ]


def test_one_puzzle_gives_one_row():
    assert lanework.solve_sudoku(PUZZLE) == (SOLUTION, "unique")
    assert lanework.solve_sudoku(PUZZLE, first=True).status == "solved"
    assert lanework.solve_sudoku("." * 81, count=True, limit=50) == (50, False)
    assert lanework.solve_sudoku(CELLS.reshape(9, 9).tolist()).solution[0].tolist() == [
        9,
        8,
        7,
        6,
        5,
        4,
        3,
        2,
        1,
    ]


def test_puzzles_as_arrays_keep_their_shape():
    found = lanework.solve_sudoku(np.stack([CELLS, CELLS]).reshape(2, 9, 9))
    assert found.solution.shape == (2, 9, 9)
    assert found.to_arrow()["solution"].to_pylist() == [[*map(int, SOLUTION)]] * 2
    assert lanework.solve_sudoku([PUZZLE, None], count=True).solutions.tolist() == [1, None]
    assert len(lanework.solve_sudoku([])) == 0
