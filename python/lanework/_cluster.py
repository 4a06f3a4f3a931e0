"""Clusters of near sequences."""

from typing import Any, Literal, Unpack

import numpy as np

from lanework import _arrow, _core
from lanework._arrays import borrow_numpy
from lanework._compare import masked, present
from lanework._inputs import texts
from lanework._options import Near

__all__ = ["cluster"]


def cluster(
    data: object,
    max_distance: int | None = None,
    *,
    counts: object = None,
    method: Literal["greedy", "connected", "directional"] = "greedy",
    device: str = "auto",
    **options: Unpack[Near],
) -> Any:
    """A label for each item, which is the index of its cluster's representative.

    It needs `max_distance` or `min_similarity`. Each item counts as `counts` says, or else 1, and the
    most frequent ones become the representatives. A null is in no cluster, and its label is null.
    """
    side = texts(data, rows=True)
    records, places = present(side)
    if counts is not None:
        weights = np.asarray(counts)
        if weights.shape != (len(side.records),):
            raise ValueError("there must be one count for each item")
        if weights.size and (weights.dtype.kind not in "iu" or weights.min() < 0):
            raise ValueError("the counts must be whole numbers from 0 up")
        counts = borrow_numpy((weights if places is None else weights[places]).astype(np.uint64))
    limits = {"max_distance": max_distance, "method": method, "device": device, **options}
    labels = np.from_dlpack(_core.cluster(records, counts, limits))
    if places is not None:
        own, labels = labels, np.zeros(len(side.records), np.int64)
        labels[places] = places[own]
    result = masked(labels, side.nulls)
    return _arrow.like(data, result) if _arrow.is_column(data) else result
