"""Times counts of strings, summaries and streaks beside DuckDB, Polars, sort and seqkit.

Usage: counts.py THREADS [FILTER...], with `lanework` and `seqkit` on the path. It needs `duckdb`, `polars`
and `numpy`. Both sides must give the same rows. A peer in Python is timed only within its query.
`LANEWORK_BENCH_WITHOUT` names the peers to leave out.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from inputs import GB, plain, timed, times_in
from numpy.typing import NDArray

THREADS = int(sys.argv[1])
TOP = 100
PEER = """
import os, sys, time
os.environ["POLARS_MAX_THREADS"] = sys.argv[1]
import {module}
began = time.perf_counter()
{query}
print(time.perf_counter() - began)
"""
Cells = NDArray[np.uint8]
Peer = Callable[[], tuple[float, bytes]]


def text(letters: str, rows: int) -> Cells:
    return np.tile(np.frombuffer(letters.encode(), np.uint8), (rows, 1))


def digits(numbers: NDArray[np.int64], width: int) -> Cells:
    return (numbers[:, None] // 10 ** np.arange(width)[::-1] % 10 + ord("0")).astype(np.uint8)


def saved(name: str, header: str, parts: Iterator[list[Cells]]) -> str:
    """Of each part's rows, which have their cells side by side, zero bytes are left out."""
    with open(name, "wb") as file:
        file.write(header.encode())
        file.writelines(np.hstack(part).tobytes().replace(b"\0", b"") for part in parts)
    return name


def values(different: int, is_table: bool) -> str:
    """A gigabyte of names of 10 to 29 letters, equally frequent, alone or between two numbers."""
    chance, rows = np.random.default_rng(1), 1 << 20
    names = chance.integers(ord("a"), ord("z") + 1, (different, 29), np.uint8)
    names[np.arange(29) >= chance.integers(10, 30, (different, 1))] = 0
    numbers, comma, end = (
        digits(chance.integers(0, 10**6, rows), 6),
        text(",", rows),
        text("\n", rows),
    )

    def part() -> list[Cells]:
        own = names[chance.integers(0, different, rows)]
        return [numbers, comma, own, comma, numbers[::-1], end] if is_table else [own, end]

    parts = (part() for _ in range(round(GB / rows / (34.5 if is_table else 20.5))))
    return saved("values", "id,name,amount\n" if is_table else "", parts)


def visits() -> str:
    """Fifty million rows in the order of their days. A million customers each come on five days in six."""
    chance, customers = np.random.default_rng(1), 10**6
    names = digits(chance.permutation(customers), 7)

    def part(day: int) -> list[Cells]:
        own = names[chance.permutation(customers)[: customers * 5 // 6]]
        return [text("c", len(own)), own, text(f",{date(2024, 1, 1) + timedelta(day)}\n", len(own))]

    return saved("visits", "customer,day\n", map(part, range(60)))


def in_python(module: str, query: str) -> tuple[float, bytes]:
    """The faster of two runs, or one if that is slow. The query writes its rows to `rows`."""
    command = [sys.executable, "-c", PEER.format(module=module, query=query), str(THREADS)]
    seconds = [float(subprocess.check_output(command))]
    seconds += [float(subprocess.check_output(command))] if seconds[0] < 5 else []
    return min(seconds), Path("rows").read_bytes()


def duckdb(query: str) -> tuple[float, bytes]:
    script = f"set threads = {THREADS}; set enable_progress_bar = false; copy ({query}) to 'rows' (header false, delimiter '\t')"
    return in_python("duckdb", f"duckdb.sql({script!r})")


def top(different: int, is_table: bool) -> tuple[str, dict[str, Peer]]:
    file = values(different, is_table)
    source = (
        f"read_csv('{file}', {'header = true' if is_table else 'header = false, names = [name]'})"
    )
    query = f"select name, count(*) n from {source} group by name order by n desc, name limit {TOP}"
    scan = (
        f"polars.scan_csv('{file}'{'' if is_table else ', has_header=False, new_columns=[name]'})"
    )
    frame = f"{scan}.group_by(name).len().sort('len', name, descending=[True, False]).head({TOP})"
    polars = (
        f"name = 'name'; {frame}.collect().write_csv('rows', include_header=False, separator='\t')"
    )
    peers: dict[str, Peer] = {
        "DuckDB": partial(duckdb, query),
        "Polars": partial(in_python, "polars", polars),
    }
    if not is_table:
        sort = f"LC_ALL=C sort --parallel {THREADS} -S 25%"
        swap = """awk '{ print $2 "\t" $1 }'"""
        peers["sort"] = partial(
            timed, f"{sort} {file} | uniq -c | {sort} -srn | head -n {TOP} | {swap}"
        )
    by = "value --column name" if is_table else "line"
    return f"count --by {by} --top {TOP} {file} -j {THREADS}", peers


def streaks(min_length: int) -> tuple[str, dict[str, Peer]]:
    """DuckDB leaves its rows in no order, and gives no indices."""
    file = "visits" if os.path.exists("visits") else visits()
    island = "day - (dense_rank() over (partition by customer order by day))::int"
    numbered = f"select customer, day, {island} island from read_csv('{file}')"
    length = "max(day) - min(day) + 1"
    query = f"select customer, min(day), max(day), {length} from ({numbered}) group by customer, island having {length} >= {min_length}"
    job = f"runs --column day --group-by customer --min-length {min_length} {file} -j {THREADS} -o out.tsv"
    return job, {"DuckDB": partial(duckdb, query)}


def summary() -> tuple[str, dict[str, Peer]]:
    file = plain("fastq", times_in("fastq", GB // 2))
    return f"count --summary {file} -j 1", {
        "seqkit": partial(timed, f"seqkit stats -aT -j 1 {file} | tail -n 1")
    }


def answer(name: str, rows: bytes, is_ours: bool) -> object:
    """What both sides must agree on."""
    if name == "summary":
        return rows.split(b"\t")[1:4] if is_ours else rows.split(b"\t")[3:6]
    if name.startswith("streaks"):
        ordered = f"{'cut -f 1,4- out.tsv' if is_ours else 'cat rows'} | LC_ALL=C sort -S 25%"
        rows = subprocess.check_output(ordered, shell=True)
    return hashlib.sha256(rows).digest()


def races() -> Iterator[tuple[str, Callable[[], tuple[str, dict[str, Peer]]]]]:
    for unit in ("lines", "column"):
        for different in (10**3, 10**7):
            yield f"{unit}/{different}", partial(top, different, unit == "column")
    for min_length in (1, 10):
        yield f"streaks/{min_length}", partial(streaks, min_length)
    yield "summary", summary


def main() -> None:
    print(f"{'':20}{'seconds':>9}{'peer':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, race in races():
            if not name.startswith(tuple(sys.argv[2:] or [""])):
                continue
            job, peers = race()
            os.sync()
            ours, printed = timed(f"lanework {job} --no-header")
            expected = answer(name, printed, True)
            for peer, run in peers.items():
                if peer in os.environ.get("LANEWORK_BENCH_WITHOUT", ""):
                    continue
                seconds, rows = run()
                if answer(name, rows, False) != expected:
                    sys.exit(f"{name}: {peer} gives other rows")
                print(
                    f"{name:20}{ours:9.3f}{seconds:9.3f}{seconds / ours:7.2f}  {peer}", flush=True
                )


if __name__ == "__main__":
    main()
