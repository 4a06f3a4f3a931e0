"""Signals, threads, forks and the command."""

import os
import signal
import subprocess
import sys
import threading

import lanework
import pytest

ENDLESS = "lanework.solve_sudoku('0' * 81, count=True, limit=2**62, device='cpu')"


def python(script, **options):
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, timeout=120, **options
    ).stdout


@pytest.mark.parametrize(
    "call",
    [
        ENDLESS,
        "lanework.pairs([f'{n:x}' * 200 for n in range(300_000)], top=1, device='cpu')",
        "lanework.files.count('/dev/zero', kind='raw', device='cpu')",
    ],
)
def test_ctrl_c_interrupts_a_job_while_other_threads_run(call):
    script = f"""
import os, signal, threading, lanework
lanework.files, lanework.pairs
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print(lanework.distance(["a"], ["b"]))
"""
    assert python(script) == "[1]\n"


def test_a_handler_that_returns_lets_the_job_go_on(tmp_path):
    pipe, heard = tmp_path / "pipe", threading.Event()
    os.mkfifo(pipe)

    def feed():
        with pipe.open("w") as stream:
            os.kill(os.getpid(), signal.SIGUSR1)
            stream.write("heard" if heard.wait(60) else "")

    before = signal.signal(signal.SIGUSR1, lambda *_: heard.set())
    threading.Thread(target=feed).start()
    try:
        assert sum(lanework.files.count(pipe).values()) == 5
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_a_forked_child_has_threads_of_its_own():
    script = """
import os, lanework
count = lambda: lanework.count_bytes(bytes(4 << 20), threads=2, device="cpu")[0]
count()
if os.fork() == 0:
    os._exit(int(count() != 4 << 20))
print(os.wait()[1])
"""
    assert python(script) == "0\n"


def test_cuda_after_a_fork_raises(gpu):
    script = """
import os, lanework
lanework.count(b"a", device="cuda")
if os.fork() == 0:
    try:
        lanework.count(b"a", device="cuda")
    except lanework.GpuError as error:
        print("fork" in str(error), lanework.count(b"a"), flush=True)
    os._exit(0)
print(os.wait()[1], lanework.count(b"a", device="cuda"))
"""
    assert python(script) == "True {97: 1}\n0 {97: 1}\n"


def test_the_command_has_its_exit_codes_and_leaves_numpy_alone():
    command = [sys.executable, "-X", "importtime", "-m", "lanework", "find", "--no-header"]
    for pattern, code, rows in [("b", 0, "-\t1\t2\tb\t0\t.\n"), ("x", 1, ""), ("", 2, "")]:
        ran = subprocess.run(
            [*command, pattern], input="abc", capture_output=True, text=True, check=False
        )
        assert (ran.returncode, ran.stdout) == (code, rows)
        assert "lanework._core" in ran.stderr
        assert "numpy" not in ran.stderr


def test_ctrl_c_ends_the_command(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = subprocess.Popen([sys.executable, "-m", "lanework", "count", tmp_path / "pipe"])
    with (tmp_path / "pipe").open("w"):
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == -signal.SIGINT
