"""Each promise in SECURITY.md names tests, and they exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "SECURITY.md").read_text()
NAMED = re.compile(r"`(tests/[^`]+)`")


def test_each_promise_names_a_test() -> None:
    table = PAGE.split("| Promise | Tests |\n|---|---|\n")[1].split("\n\n")[0]
    assert [row for row in table.splitlines() if not NAMED.search(row.split(" | ")[1])] == []


@pytest.mark.parametrize("named", NAMED.findall(PAGE))
def test_a_named_test_exists(named: str) -> None:
    file, _, function = named.partition("::")
    source = (ROOT / file).read_text()
    if file.endswith(".py"):
        assert re.search(rf"^def {function}\(", source, re.MULTILINE)
    else:
        assert f"{function or 'check_summary'}(" in source.split("\nint main(")[1]
