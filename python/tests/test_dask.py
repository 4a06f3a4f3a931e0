import gzip
import itertools
import os
import signal

import distributed
import numpy as np
import pytest
from lanework import _workers, files
from lanework import dask as cluster
from oracles import bgzf, fasta, words


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=["local", "cluster"])
def scheduler(request):
    if request.param == "local":
        yield
    else:
        with request.getfixturevalue("client").as_current():
            yield


@pytest.fixture
def reads(tmp_path, monkeypatch, dice):
    monkeypatch.chdir(tmp_path)
    text = fasta(words(dice, "ACGT", 400, 120)).encode()
    for name, packed in [
        ("a.fa", text),
        ("b.fa.bgz", bgzf(text)),
        ("c.fa.gz", gzip.compress(text)),
    ]:
        (tmp_path / name).write_bytes(packed)
    (tmp_path / "one.fa").write_text(">target\nGATTACAGATTACA\n")
    return ["a.fa", "b.fa.bgz", "c.fa.gz"]


def same(frame, table):
    computed = frame.compute()
    assert frame.dtypes.equals(computed.dtypes)
    assert list(frame.columns) == list(table.columns)
    assert list(computed.itertuples(index=False)) == list(table)
    return len(table)


def test_every_job_equals_the_whole_run(scheduler, reads):
    assert cluster.count(reads) == files.count(reads)
    frequent = {"kmers": 4, "top": 9, "min_count": 2}
    assert [*cluster.count(reads, shards=20, **frequent).items()] == [
        *files.count(reads, **frequent).items()
    ]
    assert cluster.count_hits(["GATT", "N" * 200], reads) == files.count_hits(
        ["GATT", "N" * 200], reads
    )
    assert same(
        cluster.find("GATTAC", reads, max_edits=1), files.find("GATTAC", reads, max_edits=1)
    )
    assert same(
        cluster.find(iter(["r1"]), reads[:2], kind="text"), files.find("r1", reads[:2], kind="text")
    )
    assert (
        cluster.composition(reads).length.sum().compute() == files.composition(reads).length.sum()
    )
    assert same(cluster.runs(reads[1], min_length=4), files.runs(reads[1], min_length=4))
    assert same(cluster.distance(*reads[:2]), files.distance(*reads[:2]))
    assert same(
        cluster.distance("a.fa", all_pairs=True, top=1),
        files.distance("a.fa", all_pairs=True, top=1),
    )
    near = {"all_pairs": True, "min_similarity": 0.5, "metric": "osa", "show": True}
    assert same(cluster.distance("a.fa", **near), files.distance("a.fa", **near))
    for options in ({"mode": "local"}, {"mode": "local", "alphabet": "protein"}):
        assert same(cluster.score(*reads[:2], **options), files.score(*reads[:2], **options))
    best = {"mode": "local", "all_pairs": True, "top": 2, "max_evalue": 1.0}
    assert same(cluster.align(*reads[:2], **best), files.align(*reads[:2], **best))
    infix = {"mode": "infix", "strand": "both"}
    assert same(
        cluster.align("one.fa", reads[1], **infix), files.align("one.fa", reads[1], **infix)
    )


@pytest.mark.parametrize("first", [-40, 2**63 - 60])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_length": 7},
        {"step": 0},
        {"step": (1, None)},
        {"gaps": True},
        {"gaps": True, "min_length": 2},
    ],
)
def test_runs_are_joined_across_shards(first, options, tmp_path, dice):
    steps = dice.choices([0, 1, 2, 3], [1, 12, 1, 1], k=60) + [1] * 50 + [3, 0, 2]
    values = list(itertools.accumulate(steps, initial=first))
    (tmp_path / "ids").write_text("id\n" + "".join(f"{value}\n" for value in values))
    np.save(tmp_path / "ids.npy", np.array(values, np.int64 if first < 0 else np.uint64))
    for name, shards in [("ids", 1), ("ids", 40), ("ids.npy", 9)]:
        assert same(
            cluster.runs(tmp_path / name, shards=shards, **options),
            files.runs(tmp_path / name, **options),
        )


def test_what_fails_the_whole_run_fails_its_shards(scheduler, tmp_path):
    path = tmp_path / "ids"
    path.write_text("10\n20\n30\n15\n40\n50\n")
    with pytest.raises(ValueError, match="15 is less than 30"):
        cluster.runs(path, gaps=True, shards=2).compute()
    path.write_text("-1\n" + "1\n" * 30 + str(2**63))
    with pytest.raises(ValueError, match="must all fit"):
        cluster.runs(path, shards=3).compute()
    with pytest.raises(ValueError, match="must all fit"):
        cluster.count(path, by="int", shards=3)
    with pytest.raises(TypeError, match="bogus"):
        cluster.distance(path, path, bogus=1)
    with pytest.raises(ValueError, match="stops early"):
        cluster.find("1", path, max_count=1)
    hits = cluster.find("1", path)
    path.write_text("1")
    with pytest.raises(OSError, match="1 bytes here"):
        hits.compute()


def test_a_changed_file_of_patterns_makes_new_tasks(client, reads, tmp_path):
    path, kept = tmp_path / "patterns", []
    with client.as_current():
        for pattern in ["GATTA", "CCATGA"]:
            path.write_text(pattern)
            kept.append(cluster.find(path, reads[0]).persist())
            assert same(kept[-1], files.find(pattern, reads[0]))
        assert any(client.has_what().values())


def test_the_answer_stays_exact_when_a_worker_is_killed(client, reads):
    def stall(rows, partition_info):
        """The worker of one shard says who it is, and waits to be killed."""
        if partition_info["number"] == 12 and not distributed.Event("killed").is_set():
            distributed.Variable("victim").set(os.getpid())
            distributed.Event("killed").wait()
        return rows

    options = {"all_pairs": True, "top": 1}
    with client.as_current():
        frame = cluster.distance(reads[0], shards=30, **options)
        job = client.compute(frame.map_partitions(stall, meta=frame))
        victim = distributed.Variable("victim").get(timeout=60)
        assert victim in client.run(os.getpid).values()
        os.kill(victim, signal.SIGKILL)
        distributed.Event("killed").set()
        rows = job.result(timeout=120)
        client.wait_for_workers(2)
    assert list(rows.itertuples(index=False)) == list(files.distance(reads[0], **options))


def test_each_worker_claims_a_gpu_of_its_own(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", f"test-{os.getpid()}-a,test-{os.getpid()}-b")
    claims = [_workers.claim([0, 1]) for _ in range(3)]
    assert [gpu for gpu, _ in claims[:2]] == [0, 1]
    assert claims[2][1] is None
    claims[0][1].close()
    assert _workers.claim([0, 1])[0] == 0


def test_workers_use_the_gpu(gpu, client, reads):
    with client.as_current():
        assert same(cluster.find("GATTAC", reads, device="cuda"), files.find("GATTAC", reads))


def test_a_task_has_its_workers_memory_and_the_clients_folder(client, reads, tmp_path):
    def options(paths, **options):
        return options

    job = cluster._job(options, (), "a.fa", "cpu", {"temp_dir": "spill"})
    given = client.submit(job.run, (1, 1)).result()
    limit = next(iter(client.scheduler_info()["workers"].values()))["memory_limit"]
    assert (given["memory"], given["temp_dir"]) == (limit // 2, str(tmp_path / "spill"))
    job = cluster._job(options, (), "a.fa", "cpu", {"memory": "64M"})
    assert client.submit(job.run, (1, 1)).result()["memory"] == "64M"


@pytest.mark.parametrize("options", [{"by": "line"}, {"by": "word", "kind": "text", "top": 9}])
def test_strings_are_merged_in_the_order_of_their_bytes(tmp_path, dice, options):
    path = tmp_path / "text"
    path.write_bytes(b"\x80\n" + "\n".join(words(dice, "aé ", 2000, 5)).encode())
    merged = cluster.count(path, shards=5, **options)
    assert list(merged.items()) == list(files.count(path, **options).items())
