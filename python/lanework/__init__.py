"""Count, search and compare large texts and DNA, on the CPU's vector units or an NVIDIA GPU.

    >>> import lanework
    >>> lanework.find("ana", "banana").start.tolist()
    [1, 3]
    >>> lanework.distance("kitten", "sitting")
    3

These functions take data: strings, bytes, and the arrays of NumPy, Arrow, pandas, Polars, torch,
CuPy and JAX. `lanework.files` has the jobs over files, and `lanework.dask` runs those on a cluster.

Every function takes `device`, which is "auto", "cpu", "cuda" or "cuda:N", and `threads` and
`memory`. None of them changes a result. Other options are named after the command's flags.
"""

import importlib
from typing import TYPE_CHECKING

from lanework._core import VERSION as _VERSION
from lanework._core import DamagedInputError, GpuError, distance

__version__ = _VERSION
__all__ = [
    "Alignment",
    "Alignments",
    "DamagedInputError",
    "Finder",
    "GpuError",
    "Hits",
    "Index",
    "KmerCounts",
    "Pairs",
    "Runs",
    "ScoredAlignment",
    "ScoredAlignments",
    "Table",
    "align",
    "cdist",
    "cluster",
    "count",
    "count_bytes",
    "count_kmers",
    "distance",
    "files",
    "find",
    "paint",
    "pairs",
    "runs",
    "score",
    "solve_sudoku",
]

if TYPE_CHECKING:
    from lanework import files
    from lanework._align import Alignment, Alignments, ScoredAlignment, ScoredAlignments, align
    from lanework._cluster import cluster
    from lanework._compare import Index, Pairs, cdist, pairs, score
    from lanework._count import KmerCounts, count, count_bytes, count_kmers
    from lanework._find import Finder, Hits, find
    from lanework._paint import paint
    from lanework._runs import Runs, runs
    from lanework._sudoku import solve_sudoku
    from lanework._table import Table
else:
    # The command starts from this package too, and importing NumPy takes longer than most of its jobs.
    def __getattr__(name: str) -> object:
        if name in ("files", "dask"):
            return importlib.import_module(f"lanework.{name}")
        if name in __all__:
            homes = (
                "align",
                "cluster",
                "compare",
                "count",
                "find",
                "paint",
                "runs",
                "sudoku",
                "table",
            )
            for home in homes:
                module = importlib.import_module(f"lanework._{home}")
                globals().update({public: getattr(module, public) for public in module.__all__})
            return globals()[name]
        raise AttributeError(f"module 'lanework' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
