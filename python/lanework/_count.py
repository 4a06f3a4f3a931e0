"""Counts of characters, bytes, bases, integers and k-mers."""

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from lanework import _core
from lanework._arrays import Array, require_flat, to_numpy
from lanework._inputs import Integers, Texts, as_texts, read, texts
from lanework._options import Engine, Symbol, Unit
from lanework._table import Tabular

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["KmerCounts", "count", "count_bytes", "count_kmers"]


def count(
    data: object,
    *,
    by: Unit | None = None,
    top: int | None = None,
    min_count: int = 1,
    case_sensitive: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> dict[Symbol, int]:
    """How often each symbol occurs, ascending by symbol.

    By default the symbols of strings are characters, and those of bytes and arrays are integers.
    Under `by="char"` a byte that is not valid UTF-8 is a `bytes` key. `by="base"` leaves white space
    out, and counts letters in upper case unless `case_sensitive`. Null integers count as `None`.

    `top` keeps the most frequent symbols, in falling order, and `min_count` those frequent enough.
    """
    given, options = read(data), {"device": device, **engine}
    if by is None:
        is_text = isinstance(given, Texts) and given.records.is_text
        by = "char" if is_text else "byte" if isinstance(given, Texts) else "int"
    if by == "int" and isinstance(given, Integers):
        counts = _integers(given, {"min_count": min_count, **options})
    elif by in ("char", "byte", "base"):
        letters = given if isinstance(given, Texts) else as_texts(given)
        counts = _letters(letters, by, case_sensitive, options)
    elif by == "int":
        raise TypeError("by='int' counts an array of integers, not text")
    else:
        raise ValueError("by must be 'char', 'byte', 'base' or 'int'")
    return select(counts, top, min_count)


def select(counts: dict[Symbol, int], top: int | None, min_count: int | None) -> dict[Symbol, int]:
    """The frequent symbols of counts that ascend by symbol."""
    if top is not None and top < 0:
        raise ValueError(f"top={top} is out of range")
    rows = [row for row in counts.items() if row[1] >= max(min_count or 1, 1)]
    return dict(rows if top is None else sorted(rows, key=lambda row: -row[1])[:top])


def _integers(given: Integers, options: dict[str, Any]) -> dict[Symbol, int]:
    require_flat(given.array)
    values, counts = (column.to_list() for column in _core.count_values(given.array, options))
    return dict(zip(values, counts, strict=True)) | {None: given.nulls}


def _letters(given: Texts, by: str, keeps_case: bool, options: dict[str, Any]) -> dict[Symbol, int]:
    if by == "char":
        chars, counts, invalid = (
            one.to_list() for one in _core.count_chars(given.records, options)
        )
        valid: dict[Symbol, int] = dict(zip(map(chr, chars), counts, strict=True))
        return valid | {bytes([byte]): count for byte, count in enumerate(invalid) if count}
    counts = _core.count_bytes(given.records, by == "base" and not keeps_case, options).to_list()
    if by == "byte":
        return dict(enumerate(counts))
    if any(counts[128:]):
        raise ValueError("the letters of a sequence must be ASCII")
    return {chr(byte): count for byte, count in enumerate(counts) if not bytes([byte]).isspace()}


def count_bytes(data: object, *, device: str = "auto", **engine: Unpack[Engine]) -> Array:
    """How often each byte value occurs: 256 counts as int64. A `str` counts as its UTF-8."""
    given = texts(data)
    return given.home.adopt(_core.count_bytes(given.records, False, {"device": device, **engine}))


class KmerCounts(Mapping[str, int], Tabular):
    """A mapping from each k-mer that occurs to its count, ascending. As a table it is `kmer count`."""

    def __init__(self, k: int, codes: Array, counts: Array) -> None:
        self.k = k
        self.codes = codes
        """The k-mers as uint64: two bits a letter, with A, C, G and T as 0 to 3, the first highest."""
        self.counts = counts
        """Their counts as int64."""

    def to_arrow(self) -> "pa.Table":
        import pyarrow as pa

        codes, counts = self._on_host
        kmers = pa.array(self._spell(codes)).cast(pa.large_string())
        return pa.table({"kmer": kmers, "count": counts})

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[str]:
        codes, batch = self._on_host[0], 1 << 16
        for start in range(0, len(codes), batch):
            yield from self._spell(codes[start : start + batch]).astype(str).tolist()

    def __getitem__(self, kmer: str) -> int:
        codes, counts = self._on_host
        if isinstance(kmer, str) and len(kmer) == self.k and not kmer.strip("ACGT"):
            code = np.uint64(int(kmer.translate(_DIGITS), 4))
            if (at := codes.searchsorted(code)) < len(codes) and codes[at] == code:
                return int(counts[at])
        raise KeyError(kmer)

    def items(self) -> ItemsView[str, int]:
        return dict(zip(self, self._on_host[1].tolist(), strict=True)).items()

    def values(self) -> ValuesView[int]:
        return dict(enumerate(self._on_host[1].tolist())).values()

    def __repr__(self) -> str:
        return f"KmerCounts of {len(self)} different {self.k}-mers"

    @cached_property
    def _on_host(self) -> tuple[Any, Any]:
        return to_numpy(self.codes), to_numpy(self.counts)

    def _spell(self, codes: Any) -> Any:
        fours = _FOURS[codes.astype(">u8").view(np.uint8)].view(np.uint8).reshape(-1, 32)
        return np.ascontiguousarray(fours[:, 32 - self.k :]).view(f"S{self.k}").reshape(-1)


_DIGITS = str.maketrans("ACGT", "0123")
_FOURS = np.array(
    [a + b + c + d for a in "ACGT" for b in "ACGT" for c in "ACGT" for d in "ACGT"], "S4"
)


def count_kmers(
    data: object,
    k: int,
    *,
    forward_only: bool = False,
    min_count: int = 1,
    case_sensitive: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> KmerCounts:
    """Counts the k-mers of one sequence or of many, for k from 1 to 32.

    A k-mer and its reverse complement count as the smaller of the two, unless `forward_only`. U
    counts as T. A window with any other letter is skipped, and so is one with a lower-case letter
    if `case_sensitive`.
    """
    given = texts(data)
    options = {"k": k, "forward_only": forward_only, "case_sensitive": case_sensitive}
    columns = _core.count_kmers(
        given.records, {**options, "min_count": min_count, "device": device, **engine}
    )
    return KmerCounts(k, *map(given.home.adopt, columns))
