from collections.abc import Iterator

import pytest

from hutch import Sandbox

pytest.register_assert_rewrite("support")


@pytest.fixture
def box() -> Iterator[Sandbox]:
    with Sandbox() as sandbox:
        yield sandbox
