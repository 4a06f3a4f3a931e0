"""The search for any number of patterns."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from lanework import _core
from lanework._arrays import Array, refuse_path
from lanework._inputs import texts
from lanework._options import Engine, Find
from lanework._table import Table

__all__ = ["Finder", "Hits", "find"]

Patterns = str | bytes | Iterable[str] | Iterable[bytes]


class Hits(Table):
    """Ordered by record, start, end, pattern, and then the forward strand first. All are int64."""

    record: Array
    """The index of the text in a list, and 0 for a lone one."""
    start: Array
    end: Array
    """With `start`, the hit's slice of its text: in code points for a string, else in bytes."""
    pattern: Array
    """The index of the pattern."""
    errors: Array
    strand: Array
    """1 or -1 for DNA, and otherwise 0."""


class Finder:
    """Patterns that are compiled once, for any number of texts and threads. It can be pickled.

    `alphabet` is "text" for strings and "bytes" for bytes, unless it is given as "dna" or "protein".
    The other options are `ignore_case`, `case_sensitive`, `strand`, `mismatches`, `pam`,
    `pam_before`, `degenerate`, `max_edits`, `all_ends`, `no_overlap` and `max_count`. `device`,
    `threads` and `memory` are the defaults of its methods.
    """

    def __init__(
        self, patterns: Patterns, *, device: str = "auto", **options: Unpack[Find]
    ) -> None:
        refuse_path(patterns)
        is_reusable = isinstance(patterns, str | bytes) or hasattr(patterns, "__len__")
        kept = patterns if is_reusable else list[Any](patterns)
        given = texts(kept)
        if given.nulls is not None:
            raise ValueError("a pattern cannot be null")
        self._recipe = partial(Finder, device=device, **options), (_frozen(kept),)
        engine = {name: value for name, value in options.items() if name in Engine.__annotations__}
        self._engine = {"device": device, **engine}
        self._patterns = len(given.records)
        search = {name: value for name, value in options.items() if name not in engine}
        self._compiled = _core.Finder(given.records, search)

    def find(self, data: object, *, device: str | None = None, **engine: Unpack[Engine]) -> Hits:
        """Every hit in one text or in each of a list, overlapping ones too. A null has none."""
        given = texts(data)
        home, options = given.home, self._options(device, engine)
        start, end, pattern, errors, strand, *record = self._compiled.find(given.records, options)
        starts = home.adopt(start)
        return Hits(
            len(start),
            {
                "record": home.adopt(*record) if record else partial(home.zeros_like, starts),
                "start": starts,
                "end": home.adopt(end),
                "pattern": partial(home.int64, pattern),
                "errors": partial(home.int64, errors),
                "strand": partial(home.int64, strand),
            },
        )

    def count(self, data: object, *, device: str | None = None, **engine: Unpack[Engine]) -> Array:
        """The number of hits that `find` would give for each pattern, as int64."""
        given = texts(data)
        return given.home.adopt(self._compiled.count(given.records, self._options(device, engine)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        return f"Finder of {self._patterns} pattern{'s' * (self._patterns != 1)}"

    def _options(self, device: str | None, engine: Engine) -> dict[str, object]:
        return {**self._engine, **engine, "device": device or self._engine["device"]}


def _frozen(patterns: Any) -> Any:
    """Later changes to a list must not change what a pickle of the finder searches for."""
    return tuple(patterns) if isinstance(patterns, list | set) else patterns


def find(
    patterns: Patterns, data: object, *, device: str = "auto", **options: Unpack[Find]
) -> Hits:
    """Every hit of one pattern or many, in one text or in each of a list. See `Finder`."""
    return Finder(patterns, device=device, **options).find(data)
