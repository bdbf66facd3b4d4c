from collections.abc import Iterator
from pathlib import Path

import pytest

from network_support import Host, Server, in_command, in_python


@pytest.fixture
def server() -> Iterator[Server]:
    with Server() as started:
        yield started


@pytest.fixture
def other() -> Iterator[Server]:
    with Server() as started:
        yield started


@pytest.fixture(params=["python", "command"])
def host(request: pytest.FixtureRequest, tmp_path: Path) -> Host:
    """Each host has its own HTTP stack, and both must do the same."""
    return in_python if request.param == "python" else in_command(tmp_path)
