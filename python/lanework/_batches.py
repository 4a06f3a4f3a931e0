"""The rows of a file job as Arrow's record batches, which take over the job's own buffers."""

import atexit
from collections.abc import Callable, Generator, Sequence
from queue import Queue
from threading import Event, Thread
from typing import TYPE_CHECKING

import numpy as np

from lanework import _core

if TYPE_CHECKING:
    import pyarrow as pa

# A column's name, its type in Arrow, its buffers, and its rows that are null.
Buffers = tuple[str, str, Sequence[_core.Column], Sequence[int]]
Receiver = Callable[[int, Sequence[Buffers]], object]


def gathered(job: Callable[[Receiver], object]) -> "pa.Table":
    """All the rows that a job hands to its receiver."""
    import pyarrow as pa

    received: list[tuple[int, Sequence[Buffers]]] = []
    job(lambda length, columns: received.append((length, columns)))
    batches = [_batch(*one) for one in received]
    # Integers are unsigned from the first that needs it, and none before that was negative.
    schema = batches[-1].schema
    return pa.Table.from_batches(
        one if one.schema == schema else one.cast(schema) for one in batches
    )


def streamed(
    job: Callable[[Receiver, Callable[[], None]], object],
) -> Generator["pa.RecordBatch", None, None]:
    """The same as they come. The job runs on a thread, and waits while two batches are not taken.

    It is also given a check to call now and then, which raises once its rows are no longer wanted.
    """
    waiting = Queue[tuple[int, Sequence[Buffers]] | None](maxsize=2)
    errors: list[Exception] = []
    is_closed = Event()

    def check() -> None:
        if is_closed.is_set():
            raise BrokenPipeError

    def receive(length: int, columns: Sequence[Buffers]) -> None:
        check()
        waiting.put((length, columns))

    def run() -> None:
        try:
            job(receive, check)
        except Exception as error:  # noqa: BLE001 (the consumer raises it)
            errors.append(error)
        finally:
            waiting.put(None)

    def close() -> None:
        # The job may yet put one batch and its end, for which this leaves room.
        is_closed.set()
        while not waiting.empty():
            waiting.get()
        thread.join()

    # A daemon, or the interpreter would wait for it before it calls `close`. The job must have ended
    # by the time that the interpreter does, since its threads call into that.
    thread = Thread(target=run, daemon=True)
    thread.start()
    atexit.register(close)
    try:
        while (received := waiting.get()) is not None:
            yield _batch(*received)
    finally:
        close()
        atexit.unregister(close)
    if errors:
        raise errors[0]


def _batch(length: int, columns: Sequence[Buffers]) -> "pa.RecordBatch":
    import pyarrow as pa

    return pa.record_batch({column[0]: _array(length, *column[1:]) for column in columns})


def _array(
    length: int, arrow_type: str, columns: Sequence[_core.Column], nulls: Sequence[int]
) -> "pa.Array":
    import pyarrow as pa

    buffers = [np.from_dlpack(column) for column in columns]
    if arrow_type == "bool":
        buffers = [np.packbits(buffers[0].view(np.uint8), bitorder="little")]
    validity = None
    if nulls:
        is_valid = np.ones(length, np.bool_)
        is_valid[list(nulls)] = False
        validity = pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.Array.from_buffers(
        pa.type_for_alias(arrow_type), length, [validity, *map(pa.py_buffer, buffers)]
    )
