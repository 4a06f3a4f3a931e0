"""What a task of a cluster runs: one shard, on the worker's own GPU and within its memory."""

import os
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import get_worker

from lanework import _core

_claiming = threading.Lock()
# For each process, its GPU and the claim to it.
_claims: dict[int, tuple[int, socket.socket | None]] = {}


@dataclass(frozen=True)
class File:
    name: str
    """As it was given."""
    path: str
    size: int
    modified: int
    """Only makes a changed file's tasks differ from the earlier ones."""

    @classmethod
    def at(cls, name: str | os.PathLike[str]) -> "File":
        about = os.stat(name)
        return cls(
            os.fspath(name), os.path.join(os.getcwd(), name), about.st_size, about.st_mtime_ns
        )


@dataclass(frozen=True)
class ShardedCall:
    """A function of `lanework.files`, with all its arguments but the shard."""

    function: Callable[..., Any]
    leading: tuple[object, ...]
    """The arguments before the paths."""
    files: Sequence[File]
    options: Mapping[str, Any]
    spreads: bool = False
    """Whether each path is an argument of its own."""

    def run(self, shard: tuple[int, int]) -> Any:
        # Shards are cut by the files' sizes, so workers that disagree on one would lose records.
        for file in (*self.files, *(one for one in self.leading if isinstance(one, File))):
            if (size := os.stat(file.path).st_size) != file.size:
                raise OSError(
                    f"{file.path} has {size} bytes here, but had {file.size} on the client"
                )
        options = {**self.options, "shard": shard}
        if options.get("memory") is None:
            options["memory"] = task_memory()
        if options["device"] != "cpu":
            options["_gpu"] = own_gpu()
        paths = [file.path for file in self.files]
        leading = (Path(one.path) if isinstance(one, File) else one for one in self.leading)
        return self.function(*leading, *(paths if self.spreads else [paths]), **options)

    def frame(self, shard: tuple[int, int]) -> Any:
        rows = self.run(shard).to_pandas()
        names = {file.path: file.name for file in self.files if file.path != file.name}
        for column in rows.columns.intersection(["name", "file"]) if names else ():
            rows[column] = rows[column].replace(names)
        return rows


def task_memory() -> int | None:
    """A task's share of half the worker's memory. The other half is for the results that it holds."""
    try:
        worker = get_worker()
    except ValueError:  # The scheduler is a local one.
        return None
    limit = worker.memory_manager.memory_limit
    return int(limit // 2 // worker.state.nthreads) if limit else None


def own_gpu() -> int:
    """The first GPU that no other worker on this machine has claimed, or else a share of one."""
    with _claiming:
        if os.getpid() not in _claims:
            _claims[os.getpid()] = claim(_core.usable_gpus())
        return _claims[os.getpid()][0]


def claim(gpus: Sequence[int]) -> tuple[int, socket.socket | None]:
    """A claim is a name in Linux's abstract socket namespace, which ends with its process."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    for gpu in gpus if len(gpus) > 1 else ():
        name = visible.split(",")[gpu].strip() if visible else gpu
        held = socket.socket(socket.AF_UNIX)
        try:
            held.bind(f"\0lanework-gpu-{name}")
        except OSError:
            held.close()
        else:
            return gpu, held
    return gpus[os.getpid() % len(gpus)] if gpus else 0, None
