import gzip
import struct
import subprocess
import sys
import threading
from pathlib import Path

import lanework
import numpy as np
import pyarrow as pa
import pytest
from lanework import files
from oracles import PUZZLE, SOLUTION, bgzf


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.fa.gz").write_bytes(gzip.compress(b">one x\nGATT\naca\n>007\nNNNN\n"))


def test_counts():
    assert files.count("a.fa.gz") == {"A": 3, "C": 1, "G": 1, "N": 4, "T": 2}
    assert files.count([Path("a.fa.gz")] * 2, top=1) == {"N": 8}
    assert files.count("a.fa.gz", kmers=6, forward_only=True) == {"ATTACA": 1, "GATTAC": 1}
    assert list(files.spectrum("a.fa.gz", 2)) == [(1, 6)]
    Path("t").write_bytes(b"\t\xff")
    assert files.count("t") == {"\t": 1, b"\xff": 1}
    assert files.count("t", encoding="latin1") == {"\t": 1, "ÿ": 1}
    assert files.count("t", by="byte") == {9: 1, 255: 1}
    rows = files.composition("a.fa.gz")
    assert [(row.name, row.length, row.gc) for row in rows] == [
        ("one", 7, 0.2857),
        ("007", 4, None),
    ]


def test_windows_summaries_and_sorted_runs():
    windows = files.composition("a.fa.gz", window=5)
    assert [(row.start, row.end, row.gc) for row in windows] == [
        (0, 5, 0.2),
        (5, 7, 0.5),
        (0, 4, None),
    ]
    assert list(files.summary("a.fa.gz")) == [("a.fa.gz", 2, 11, 4, 5.5, 7, 7, 0.2857)]
    Path("ids").write_text("7\n2\n1\n2\n")
    assert list(files.runs("ids", sort=True)) == [(0, 1, 1, 2, 2), (2, 2, 7, 7, 1)]


def test_patterns_in_each_form():
    Path("p.fa").write_text(">probe\nTTAC\n")
    for patterns, name in [
        ("TTAC", "TTAC"),
        ([b"TTAC"], "TTAC"),
        ({"x": "TTAC"}, "x"),
        (Path("p.fa"), "probe"),
    ]:
        assert list(files.find(patterns, "a.fa.gz")) == [("one", 2, 6, name, 0, "+")]
    assert files.count_hits(["GA", "CC"], "a.fa.gz") == {"GA": 1, "CC": 0}
    assert (
        files.find("CC", "a.fa.gz").to_arrow().schema
        == files.find("GA", "a.fa.gz").to_arrow().schema
    )


def test_options_for_each_record():
    Path("r.fq").write_text("@a x\nACGTTTGG\n+\n01234567\n@b y\nCCCCACGA\n+\n01234567\n")
    best = files.find("ACGT", "r.fq", mismatches=1, best=True, show=True, full_name=True)
    assert [(row.name, row.errors, row.matched) for row in best] == [
        ("a x", 0, "ACGT"),
        ("b y", 1, "ACGA"),
    ]
    assert files.find("GGAC", "r.fq", circular=True).end.tolist() == [10]
    assert files.count_hits({"ref": "GTTTGGA"}, "r.fq", kmers=5) == {"ref": 2}
    assert files.count_hits("GG", "r.fq", pam_before="TT") == {"GG": 1}
    counts = files.find({"one": "ACGT"}, "r.fq", within=":4", trim="before", split=Path("out"))
    assert list(counts) == [
        ("out/one.fastq", 1),
        ("out/ambiguous.fastq", 0),
        ("out/unmatched.fastq", 1),
    ]
    assert Path("out/one.fastq").read_text() == "@a x\nTTGG\n+\n4567\n"
    with pytest.raises(ValueError, match="is no slice"):
        files.find("ACGT", "r.fq", within="4")
    with pytest.raises(ValueError, match="needs records=True"):
        files.find("ACGT", "r.fq", trim="after")


def test_words_and_their_context():
    Path("one").write_text("a cat\ncats\nend\n")
    Path("two").write_text("scatter\n")
    both = ["one", "two"]
    assert list(files.find("cat", both, word=True, files_with_matches=True)) == [("one",)]
    assert list(files.count_hits_per_file("cat", both)) == [("one", "cat", 2), ("two", "cat", 1)]
    assert files.find(["cat", "cats"], "one", longest=True).end.tolist() == [5, 10]
    files.find("cat", "one", word=True, after_context=1, output="lines")
    assert Path("lines").read_text() == "1:a cat\n2-cats\n"
    with pytest.raises(ValueError, match="need an output"):
        files.find("cat", "one", context=1)


def test_primers_in_each_form():
    Path("s.csv").write_text("name,forward,reverse\nmine,GAT,TGT\n")
    for primers, name in [
        (("GAT", "TGT"), "GAT/TGT"),
        ({"x": ("GAT", "TGT")}, "x"),
        (Path("s.csv"), "mine"),
    ]:
        assert list(files.amplicons(primers, "a.fa.gz")) == [("one", 0, 7, name, 0, "+", 7)]
    with pytest.raises(TypeError, match="in pairs"):
        files.amplicons("s.csv", "a.fa.gz")


def test_case_may_be_said_either_way():
    assert len(files.find("ONE", "a.fa.gz", kind="text", case_sensitive=False)) == 1
    assert len(files.find("TTAC", "a.fa.gz", ignore_case=False)) == 0


def test_text_comes_back_as_it_was():
    patterns = ['"a\tb', "\\t", "x\ny", "NA", "\x01é", b"\xff"]
    Path("t").write_bytes(b" ".join(p if isinstance(p, bytes) else p.encode() for p in patterns))
    assert files.find(patterns, "t").pattern.tolist() == [*patterns[:-1], "\\xff"]


def test_runs_and_values_of_64_bits():
    Path("ids.csv").write_text(f"name,id\na,{2**63 - 1}\nb,{2**63}\nc,{2**64 - 1}\n")
    assert files.runs("ids.csv", column=2).last_value.tolist() == [2**63, 2**64 - 1]
    assert list(files.runs("ids.csv", column="id", gaps=True)) == [(2**63 + 1, 2**64 - 2)]
    assert list(files.runs("a.fa.gz", of="N")) == [("007", 0, 4, "N")]


def test_comparisons():
    assert list(files.distance("a.fa.gz")) == [("one", "007", 7)]
    Path("q").write_text(">read\nTGTAA\n")
    found = files.align("a.fa.gz", "q", mode="infix", strand="both", top=1, eqx=True)
    assert list(found) == [("one", "read", 0, 2, 7, "5=", "-")]


def test_a_row_may_be_longer_than_a_block_of_the_reader():
    pattern = "ab" * (3 << 20)
    Path("t").write_text(f"{pattern}\n{pattern}")
    assert [len(text) for text in files.find(pattern, "t").pattern] == [len(pattern)] * 2


def test_an_output_takes_the_rows():
    assert files.find("TTAC", "a.fa.gz", output="hits.bed") is None
    assert Path("hits.bed").read_text() == "one\t2\t6\tTTAC\t0\t+\n"
    files.find("TTAC", "a.fa.gz", output="rest.fa", records=True, invert=True)
    assert Path("rest.fa").read_text() == ">007\nNNNN\n"
    files.count("a.fa.gz", output="n", top=1, format="jsonl")
    assert Path("n").read_text() == '{"symbol":"N","count":4}\n'


def test_sudoku():
    Path("s").write_text(f"{PUZZLE}\n11{'0' * 79}\n")
    assert list(files.solve_sudoku("s")) == [(SOLUTION, "unique"), (None, "invalid")]
    assert list(files.solve_sudoku("s", count=True)) == [(1, True), (0, True)]


def test_paint():
    header = struct.pack("<2sIIIIiiHH24x", b"BM", 58, 0, 54, 40, 1, 1, 1, 24)
    Path("dot.bmp").write_bytes(header + b"\1\2\3\0")
    files.paint("dot.bmp", "dot.png", radius=2)
    assert Path("dot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ExceptionGroup, match="1 of 2"):
        files.paint(["dot.bmp", "a.fa.gz"], out_dir="out")
    assert [path.name for path in Path("out").iterdir()] == ["dot.png"]


def test_errors_are_ordinary_and_notes_are_warnings():
    with pytest.raises(FileNotFoundError) as missing:
        files.count("missing")
    assert missing.value.filename == "missing"
    Path("bad.fq").write_text("@r\nACGT\n+\nII\n")
    with pytest.raises(lanework.DamagedInputError, match="bad.fq: line 5"):
        files.find("A", "bad.fq", output="hits.tsv")
    assert not Path("hits.tsv").exists()
    with pytest.raises(ValueError, match="cannot be split"):
        files.count("a.fa.gz", top=1, shard=(1, 2))
    with pytest.warns(UserWarning, match="its own reverse complement"):
        files.find("AT", "a.fa.gz")


def test_guards_hold_until_their_keywords_lift_them(tmp_path):
    cut, photo = tmp_path / "cut.fa.gz", tmp_path / "photo.jpg"
    cut.write_bytes(bgzf(b">a\nAC\n")[:-28])
    with pytest.raises(lanework.DamagedInputError, match="no_eof_check=True"):
        files.count(cut)
    assert files.count(cut, no_eof_check=True) == {"A": 1, "C": 1}

    original = Path(__file__).parents[2] / "docs/paint.jpg"
    photo.write_bytes(original.read_bytes())
    with pytest.raises(ValueError, match="is no painting"):
        files.paint(original, photo)
    assert photo.read_bytes() == original.read_bytes()
    files.paint(original, photo, force=True)
    files.paint(original, photo)
    assert photo.read_bytes() != original.read_bytes()


def test_a_file_named_csv_is_csv(tmp_path):
    (tmp_path / "a.fa").write_text(">=a,b\nAC\n")
    files.find("AC", tmp_path / "a.fa", output=tmp_path / "hits.csv", no_header=True)
    assert (tmp_path / "hits.csv").read_text() == '"\'=a,b",0,2,AC,0,+\n'


def test_batches_hold_the_rows_of_the_table_and_then_any_error(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"ab" * 400_000)
    batches = list(files.batches(files.find, "b", path, threads=3))
    assert len(batches) > 2
    assert pa.Table.from_batches(batches) == files.find("b", path).to_arrow()
    assert pa.Table.from_batches(batches)["start"].to_pylist() == list(range(1, 800_000, 2))
    [empty] = files.batches(files.find, "c", path)
    assert (empty.num_rows, empty.schema) == (0, batches[0].schema)

    path.write_text("1\n2\n5\nsix\n")
    rows = files.batches(files.runs, path)
    assert next(rows)["last_value"].to_pylist() == [2]
    with pytest.raises(lanework.DamagedInputError, match="line 4"):
        next(rows)


def test_unfinished_batches_end_their_job(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"a" * 3_000_000)
    before = set(threading.enumerate())
    rows = files.batches(files.find, "a", path)
    next(rows)
    assert set(threading.enumerate()) - before
    rows.close()
    assert not set(threading.enumerate()) - before


def test_unfinished_batches_of_an_endless_input_let_the_interpreter_end():
    script = """
import lanework.files as files
kept = files.batches(files.find, "a", "/dev/stdin", kind="text")
print(next(kept).num_rows)
"""
    run = [sys.executable, "-c", script]
    with subprocess.Popen(run, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"banana\n")
        child.stdin.flush()
        assert (child.wait(60), child.stdout.read()) == (0, b"3\n")


def test_batches_are_only_of_rows():
    for job in files.count_hits, files.paint, print:
        with pytest.raises(TypeError, match="a function of lanework.files that gives rows"):
            files.batches(job, "a", "b")


def test_folders_lists_and_bad_files(tmp_path):
    Path("a.fa.gz").unlink()
    for name, text in {"a.log": "x", "b.txt": "xx", ".c.log": "xxxx", "d.log": "\0\1" * 50}.items():
        (tmp_path / name).write_text(text)
    with pytest.warns(UserWarning, match="1 binary file") as caught:
        assert files.count_hits("x", tmp_path) == {"x": 3}
    assert caught[0].filename == __file__
    assert files.count(tmp_path, glob=["*.log", "!d*"], hidden=True) == {"x": 5}
    assert files.count(tmp_path, glob="*.txt") == {"x": 2}

    (tmp_path / "list").write_text("\n".join(str(tmp_path / one) for one in ["y", "b.txt", "z"]))
    rows = files.batches(files.find, "x", [], files_from=tmp_path / "list")
    assert next(rows).num_rows == 2
    with pytest.raises(FileNotFoundError, match="/y") as error:
        next(rows)
    assert "/z: No such file" in error.value.__notes__[0]


def test_integers_that_turn_out_unsigned_are_so_in_every_row(tmp_path):
    values = np.append(np.arange(0, 1_000_000, 2, np.uint64), np.uint64(2**63))
    np.save(tmp_path / "ids.npy", values)
    found = files.runs(tmp_path / "ids.npy")
    assert found.first_value.dtype == found.last_value.dtype == np.uint64
    assert np.array_equal(found.first_value, values)


def test_advice_names_keywords_and_not_flags(tmp_path):
    path = tmp_path / "x --top"
    path.write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match='x --top is a zip archive; unpack it, or use kind="raw"$'):
        files.find("a", path)


def test_pairs_are_kept_whole(tmp_path):
    one, two, out1, out2 = (tmp_path / f"{name}.fa" for name in ["r1", "r2", "k1", "k2"])
    one.write_text(">a/1\nAAAA\n>b/1\nAAAA\n")
    two.write_text(">a/2\nAAAA\n>b/2\nGGATCC\n")
    files.find("GGATCC", [one, two], records=True, paired=True, output=out1, output2=out2)
    assert (out1.read_text(), out2.read_text()) == (">b/1\nAAAA\n", ">b/2\nGGATCC\n")
