"""The shell's `tool` command."""

import asyncio
import json
import threading
from typing import Any

import pytest

from hutch import Result, Sandbox, Tool
from support import PATIENCE

SCHEMA = {
    "type": "object",
    "properties": {
        "zip": {"type": "string"},
        "count": {"type": "integer"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "note": {"type": ["string", "null"]},
        "id": {"type": ["string", "integer"]},
        "level": {"enum": ["1", "2"]},
        "dry_run": {"type": "boolean"},
        "pageSize": {"type": "integer"},
        "a.b": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]},
        "to": {"$ref": "#/$defs/Address"},
        "stops": {"type": "array", "items": {"$ref": "#/$defs/Address"}},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
    },
    "$defs": {"Address": {"type": "object", "properties": {"zip": {"type": "string"}, "floor": {"type": "integer"}}}},
}


def echo(**arguments: Any) -> dict[str, Any]:
    return arguments


def shell(script: str) -> Result:
    with Sandbox({"t": Tool(echo, schema=SCHEMA)}) as box:
        return box.run(script, lang="sh")


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--zip 02134 --level 1 --note null", {"zip": "02134", "level": "1", "note": "null"}),
        ("--zip 12345 --count 007 --price .5", {"zip": "12345", "count": 7, "price": 0.5}),
        ("--count 18446744073709551617 --price -19.99", {"count": 2**64 + 1, "price": -19.99}),
        ("--price null", {"price": None}),
        ("--id 12", {"id": 12}),
        ("--id 012", {"id": "012"}),
        ("--dry-run --page-size=5", {"dry_run": True, "pageSize": 5}),
        ("--dry_run false", {"dry_run": False}),
        ("--no-dry-run", {"dry_run": False}),
        ("--zip=--a=b --note ''", {"zip": "--a=b", "note": ""}),
        ("--zip '{\"a\": 1}' --note $'\\\\\"\\n é'", {"zip": '{"a": 1}', "note": '\\"\n é'}),
        ("--tags 1", {"tags": ["1"]}),
        ("--tags 1 --tags '[x]'", {"tags": ["1", "[x]"]}),
        ('--tags \'["a", "b"]\'', {"tags": ["a", "b"]}),
        ("--tags '[]'", {"tags": []}),
        ("--pair 1 --pair 1", {"pair": ["1", 1]}),
        ("--to.zip 1 --to.floor 1 --a.b 1", {"to": {"zip": "1", "floor": 1}, "a.b": "1"}),
        ("--to '{\"floor\": 2}' --stops '{\"floor\": 3}'", {"to": {"floor": 2}, "stops": [{"floor": 3}]}),
        ("--labels.my-key 5", {"labels": {"my-key": "5"}}),
        ("--json '{\"count\": 1}' --zip 2", {"count": 1, "zip": "2"}),
        ("--json - <<<'{\"count\": 1}'", {"count": 1}),
    ],
)
def test_flags_are_typed_by_the_schema(flags: str, arguments: dict[str, Any]) -> None:
    result = shell(f"tool t {flags}")
    assert result.stdout == json.dumps(arguments, separators=(",", ":"), ensure_ascii=False) + "\n", str(result)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--count five", "count"),
        ("--count 1.5", "count"),
        ("--count ''", "count"),
        ("--cuont 1", 'did you mean "count"'),
        ("--zip", "--zip needs a value"),
        ("--zip --count 1", "--zip needs a value"),
        ("--zip 1 --zip 2", "more than once"),
        ("--dry-run maybe", "dry_run"),
        ("--tags a b", "unexpected ‘b’"),
        ("--tags \"['a']\"", "starts like JSON"),
        ('--tags \'[],"count":1,"pair":[]\'', "starts like JSON"),
        ("--to '{}' --to.floor 1", "as a whole and in parts"),
        ("--json '[]'", "one JSON object"),
        ("--json '{'", "JSON"),
        ("--json - </dev/null", "one JSON object"),
        ("--json", "--json needs"),
        ('--json \'{"zip": "1"}\' --zip 2', "both in --json"),
        ("--zip $'\\xff'", "UTF-8"),
    ],
)
def test_a_bad_call_says_why_and_does_not_reach_the_tool(flags: str, message: str) -> None:
    result = shell(f"tool t {flags}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_policy_decides() -> None:
    made = []

    def refund(amount: int) -> int:
        made.append(amount)
        if amount == 2:
            raise ValueError("the card has expired")
        return amount

    policy = "allow call pay.refund if amount <= 10\nlimit call pay.refund to 3 calls"
    with Sandbox({"pay.refund": refund}, policy=policy) as box:
        result = box.run("for n in 1 11 2 3 4; do tool pay.refund --amount $n; echo status $?; done", lang="sh")
    assert result.stdout == "1\nstatus 0\nstatus 3\nstatus 1\n3\nstatus 0\nstatus 3\n"
    assert "the card has expired" in result.stderr
    assert made == [1, 2, 3]


def test_list_and_help() -> None:
    def weather(city: str, days: int = 1, *, metric: bool = True) -> str:
        """The forecast.

        For any city.
        """
        return city

    with Sandbox([weather]) as box:
        assert box.run("tool --list", lang="sh").stdout == "weather\tThe forecast.\n"
        said = box.run("tool weather --help", lang="sh").stdout
    assert said.startswith("Usage: tool weather --city TEXT [--days INTEGER] [--metric[=false]]\n")
    assert "For any city." in said


@pytest.mark.parametrize(
    "script",
    [
        "seq 4 | xargs -P 4 -n 1 tool meet --n",
        "for n in 1 2 3 4; do tool meet --n $n & done; wait",
        'for n in 1 2 3 4; do (got=$(tool meet --n $n | jq .); echo "$got") & done; wait',
        "cat <(tool meet --n 1) <(tool meet --n 2) <(tool meet --n 3) <(tool meet --n 4)",
    ],
)
@pytest.mark.parametrize("threaded", [False, True])
def test_calls_overlap(script: str, threaded: bool) -> None:
    """No call returns until all four have been made."""
    barrier = threading.Barrier(4, timeout=PATIENCE)

    def wait(n: int) -> int:
        barrier.wait()
        return n * 10

    async def meet(n: int) -> int:
        return await asyncio.to_thread(wait, n)

    with Sandbox({"meet": Tool(wait, threaded=True) if threaded else meet}) as box:
        result = box.run(script, lang="sh")
    assert sorted(result.stdout.split()) == ["10", "20", "30", "40"], str(result)


def test_a_call_that_is_killed_leaves_the_shell_going() -> None:
    async def wait(seconds: float) -> float:
        await asyncio.sleep(seconds)
        return seconds

    with Sandbox([wait]) as box:
        result = box.run("tool wait --seconds 0.3 & sleep 0.05; kill $!; tool wait --seconds 0.5", lang="sh")
    assert result.stdout == "0.5\n", str(result)
