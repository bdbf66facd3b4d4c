"""These tests run in the frameworks' own environments, where tests/integrations/test_frameworks.py starts them."""

import os
import sys
import tempfile
from collections.abc import Iterator

import pytest

_home = tempfile.TemporaryDirectory()
os.environ.update(
    XDG_DATA_HOME=_home.name,
    XDG_CONFIG_HOME=_home.name,
    HOME=_home.name,
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    ANONYMIZED_TELEMETRY="false",
    DO_NOT_TRACK="1",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    NO_PROXY="*",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)
pytest.register_assert_rewrite("contract", "examples")

_strays: list[object] = []


def _stay_on_loopback(event: str, args: tuple) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = args[1][0] if event == "socket.connect" else args[0]
        if host != "127.0.0.1":
            _strays.append(host)
            raise OSError(f"a test may not reach {host}")


sys.addaudithook(_stay_on_loopback)


@pytest.fixture(autouse=True)
def _nothing_called_home() -> Iterator[None]:
    """A framework may swallow the error."""
    yield
    assert not _strays
