import os
import random

import lanework
import pytest


@pytest.fixture(scope="session")
def gpu():
    try:
        lanework.count_bytes(b"a", device="cuda")
    except lanework.GpuError as why:
        assert "LANEWORK_REQUIRE_CUDA" not in os.environ, why
        pytest.skip(str(why))


def pytest_terminal_summary(terminalreporter):
    for reason in {report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])}:
        terminalreporter.write_line(reason)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def dice():
    return random.Random(1)
