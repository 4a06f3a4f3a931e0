"""The arrays of torch, CuPy and JAX, on a GPU."""

import gc
import importlib
import os

import lanework
import numpy as np
import pytest
from lanework._arrays import to_numpy
from oracles import PUZZLE
from test_process import python

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
pytestmark = pytest.mark.usefixtures("gpu")
RANDOM = np.random.default_rng(1)
DNA = RANDOM.choice(np.frombuffer(b"ACGT", np.uint8), 300_000)


def library(name):
    is_required = "LANEWORK_REQUIRE_CUDA" in os.environ
    return importlib.import_module(name) if is_required else pytest.importorskip(name)


@pytest.fixture(params=["torch", "cupy", "jax"])
def upload(request):
    module = library(request.param)
    return {
        "torch": lambda values: module.from_numpy(values.copy()).cuda(),
        "cupy": lambda values: module.asarray(values),
        "jax": lambda values: module.device_put(values),
    }[request.param]


def check(on_gpu, on_host, like):
    assert type(on_gpu) is type(like)
    assert on_gpu.__dlpack_device__() == like.__dlpack_device__()
    assert to_numpy(on_gpu).dtype == on_host.dtype
    assert np.array_equal(to_numpy(on_gpu), on_host)


def check_table(call, values, upload):
    tensor = upload(values)
    on_gpu, on_host = call(tensor), call(values)
    assert len(on_gpu) == len(on_host) > 0
    for name in on_host.columns:
        check(on_gpu[name], on_host[name], tensor)
    assert on_gpu.to_arrow() == on_host.to_arrow()
    assert on_gpu[-1] == on_host[-1]


def test_counts(upload):
    dna = upload(DNA)
    check(lanework.count_bytes(dna), lanework.count_bytes(DNA), dna)
    check(lanework.count_bytes(dna[:0]), lanework.count_bytes(b""), dna)
    assert lanework.count(dna, by="base") == lanework.count(DNA, by="base")
    assert lanework.count(upload(DNA.astype(np.int32) - 70)) == lanework.count(
        DNA.astype(np.int32) - 70
    )
    kmers, expected = lanework.count_kmers(dna, 21), lanework.count_kmers(DNA, 21)
    check(kmers.count, expected.count, dna)
    check(kmers.code, expected.code, dna)
    assert kmers.to_arrow() == expected.to_arrow()
    check(
        lanework.count_kmers(dna, 5, top=3, device="cuda").count,
        lanework.count_kmers(DNA, 5, top=3).count,
        dna,
    )


@pytest.mark.parametrize("by", ["line", "word"])
def test_counts_of_strings(by, upload):
    text = RANDOM.choice(np.frombuffer(b"abcB \n", np.uint8), 300_000)
    for options in [{}, {"top": 5}, {"case_sensitive": False}]:
        expected = lanework.count(text, by=by, **options)
        assert lanework.count(upload(text), by=by, **options) == expected


@pytest.mark.parametrize("options", [{}, {"max_edits": 1, "alphabet": "dna"}, {"no_overlap": True}])
def test_find(options, upload):
    finder, dna = lanework.Finder(["GATTAC", "AAAA"], **options), upload(DNA)
    check_table(finder.find, DNA, upload)
    check(finder.count(dna), finder.count(DNA), dna)
    assert len(lanework.find("X", dna).to_pandas()) == 0


@pytest.mark.parametrize(
    "options", [{}, {"min_length": 3}, {"gaps": True}, {"gaps": True, "min_length": 2}]
)
def test_runs(options, upload):
    values = RANDOM.choice([1, 1, 1, 2, 5], 100_000).cumsum().astype(np.int32)
    check_table(lambda values: lanework.runs(values, **options), values, upload)


def test_runs_in_groups(upload):
    values, groups = np.arange(3000, dtype=np.int32) // 2, RANDOM.integers(0, 2, 3000)
    expected = lanework.runs(values, groups=groups).to_arrow()
    assert lanework.runs(upload(values), groups=groups).to_arrow() == expected


def test_changing_the_ends_of_runs_leaves_their_starts(upload):
    found = lanework.runs(upload(np.array([1, 2, 5, 7], np.int32)))
    last = found.end
    last -= 1
    assert (to_numpy(found.start).tolist(), to_numpy(last).tolist()) == ([0, 2, 3], [1, 2, 3])


def test_comparisons(upload):
    reads = DNA[:6000].reshape(200, 30)
    rows = upload(reads)
    check(lanework.cdist(rows, rows[:7]), lanework.cdist(reads, reads[:7]), rows)
    check(lanework.cdist(["ACGT"], rows), lanework.cdist(["ACGT"], reads), rows)
    for limit in [None, 17]:
        expected = lanework.distance(reads[1:], reads[:-1], max_distance=limit)
        check(lanework.distance(rows[1:], rows[:-1], max_distance=limit), expected, rows)
    check_table(lambda reads: lanework.pairs(reads, top=2), reads, upload)
    assert lanework.align(rows[0], rows[1]) == lanework.align(reads[0], reads[1])
    assert lanework.distance(rows[0], rows[1]) == lanework.distance(reads[0], reads[1])


def test_grids(upload):
    image = RANDOM.integers(0, 256, (70, 90, 3), np.uint8)
    check(lanework.paint(upload(image)), lanework.paint(image), upload(image))
    cells = np.array([[*map(int, PUZZLE.replace(".", "0"))]] * 3, np.int32)
    found = lanework.solve_sudoku(upload(cells))
    check(found.solution, lanework.solve_sudoku(cells).solution, upload(cells))
    assert found.status.tolist() == ["unique"] * 3
    assert list(lanework.solve_sudoku(upload(cells), count=True)) == [(1, True)] * 3


def test_views(upload):
    dna, image = upload(DNA), RANDOM.integers(0, 256, (70, 90, 3), np.uint8)
    for view in [np.s_[3:-5], np.s_[1::3]]:
        check(lanework.find("GAT", dna[view]).start, lanework.find("GAT", DNA[view]).start, dna)
    check(lanework.paint(upload(image).swapaxes(0, 1)), lanework.paint(image.swapaxes(0, 1)), dna)


def test_bad_tensors_raise(upload):
    with pytest.raises(TypeError, match="float32"):
        lanework.runs(upload(np.zeros(4, np.float32)))
    with pytest.raises(ValueError, match="one dimension"):
        lanework.count_bytes(upload(DNA.reshape(3, -1)))
    with pytest.raises(ValueError, match="is on cuda:0, but the engine is on cpu"):
        lanework.count_bytes(upload(DNA), device="cpu")
    with pytest.raises((ValueError, lanework.GpuError), match="cuda:1"):
        lanework.count_bytes(upload(DNA), device="cuda:1")


def test_torch_on_the_host_gives_torch():
    values = library("torch").tensor([1, 9, 2, 9, 7, 9])
    for tensor in [values[::2], values[::2].contiguous().pin_memory()]:
        assert lanework.runs(tensor).end.equal(values.new_tensor([2, 3]))


def test_the_stream_of_torch_is_awaited():
    torch = library("torch")
    data = torch.zeros(1000, dtype=torch.uint8, device="cuda")
    lanework.count_bytes(data)
    for value in range(1, 4):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            data.fill_(value)
            assert lanework.count_bytes(data)[value] == 1000


def test_the_stream_of_cupy_is_awaited():
    cupy = library("cupy")
    data, ballast = cupy.zeros(1000, cupy.uint8), cupy.zeros(1 << 30, cupy.uint8)
    lanework.count_bytes(data)
    for value in range(1, 4):
        with cupy.cuda.Stream(non_blocking=True):
            for _ in range(100):
                ballast += 1
            data.fill(value)
            assert lanework.count_bytes(data)[value] == 1000


def test_a_dropped_result_outlives_the_work_that_reads_it():
    torch = library("torch")
    zeros, ones = (torch.full((1000,), value, dtype=torch.uint8, device="cuda") for value in (0, 1))
    for _ in range(3):
        counts = lanework.count_bytes(zeros)
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            copy = counts.clone()
        del counts
        gc.collect()
        kept = [lanework.count_bytes(ones) for _ in range(20)]
        torch.cuda.synchronize()
        assert (copy[0], kept[0][1]) == (1000, 1000)


def test_a_tensor_is_not_copied():
    torch = library("torch")
    data = torch.zeros(torch.cuda.mem_get_info()[0] * 6 // 10, dtype=torch.uint8, device="cuda")
    assert lanework.count_bytes(data)[0] == len(data)
    del data
    torch.cuda.empty_cache()


@pytest.mark.parametrize("first", ["pass", "kept = lanework.count_bytes(tensor)"])
def test_a_fork_after_torch_has_started_cuda_raises(first):
    library("torch")
    script = f"""
import os, torch, lanework
tensor = torch.zeros(4, dtype=torch.uint8, device="cuda")
{first}
if os.fork() == 0:
    kept = None
    for call in [lambda: lanework.count("a", device="cuda"), lambda: lanework.count(tensor)]:
        try:
            call()
        except RuntimeError as error:
            print("fork" in str(error), flush=True)
    os._exit(0)
print(os.wait()[1])
"""
    assert python(script) == "True\nTrue\n0\n"
