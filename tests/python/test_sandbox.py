"""Making, using and closing a sandbox, and what a result holds."""

import json
import pickle
import time
from typing import Any

import pytest

import hutch
from hutch import Error, Limits, PolicyError, Sandbox, Tool
from support import error_of, in_new_process, value_of


def add(a: int, b: int = 1) -> int:
    return a + b


def test_a_result_has_every_part(box: Sandbox) -> None:
    result = box.run("console.log('out'); console.error('err'); ({a: [1, 2.5]})")
    assert (result.status, result.exit_code, result.error) == ("ok", 0, None)
    assert (result.stdout, result.stderr, result.value) == ("out\n", "err\n", {"a": [1, 2.5]})
    assert (result.notes, result.calls) == ([], [])
    assert result.value is result.value
    assert repr(result).startswith("<Result ok: ")


def test_a_result_outlives_its_sandbox() -> None:
    with Sandbox([add]) as box:
        result = box.run("await tools.add({a: 1})")
    assert (result.value, result.calls[0].tool) == (2, "add")


def test_a_closed_sandbox_says_so() -> None:
    box = Sandbox()
    box.close()
    box.close()
    for use in (lambda: box.run("1"), box.describe, lambda: box.log):
        with pytest.raises(Error, match="closed"):
            use()


def test_the_log_has_scripts_and_calls() -> None:
    box = Sandbox([add], policy="allow call add if a < 10")
    result = box.run("for (const a of [1, 10, 'x']) await tools.add({a}).catch(() => {})")
    script, allowed, denied, invalid = entries = box.log
    assert (script.kind, script["lang"], script["status"]) == ("script", "js", "ok")
    assert abs(script.time / 1000 - time.time()) < 600
    assert [call | {"entry": logged.entry} for call, logged in zip(result.calls, entries[1:], strict=True)] == entries[
        1:
    ]
    assert [call.verdict for call in result.calls] == ["allow", "deny", "invalid"]
    assert (allowed["args"], allowed["outcome"], allowed["error"]) == ({"a": 1, "b": 1}, "ok", None)
    assert "a < 10" in allowed["rule"]
    assert denied["outcome"] is invalid["outcome"] is None
    assert json.loads(json.dumps(entries)) == pickle.loads(pickle.dumps(entries)) == entries
    assert not hasattr(script, "tool")


def test_a_tool_may_read_its_own_sandbox() -> None:
    box: Sandbox = Sandbox({"look": lambda: [len(box.log), "look" in box.describe()]})
    assert value_of(box.run("await tools.look()")) == [2, True]


def test_output_streams_while_the_script_runs() -> None:
    seen: list[str] = []
    box = Sandbox({"so_far": lambda: "".join(seen)})
    result = box.run("console.log('a'); const s = await tools.so_far(); console.error('b'); s", on_output=seen.append)
    assert (value_of(result), "".join(seen)) == ("a\n", "a\nb\n")


def test_on_output_may_ask_for_the_stream(box: Sandbox) -> None:
    seen: list[tuple[str, str]] = []
    box.run("console.log('a'); console.error('b')", on_output=lambda stream, text: seen.append((stream, text)))
    box.run("console.log('c')", on_output=lambda text, stream: seen.append((stream, text)))
    assert seen == [("stdout", "a\n"), ("stderr", "b\n"), ("stdout", "c\n")]


def test_on_output_gets_whole_characters(box: Sandbox) -> None:
    pieces: list[str] = []
    result = box.run("console.log('x' + '€😀'.repeat(100000))", on_output=pieces.append)
    assert "".join(pieces) == result.stdout == "x" + "€😀" * 100000 + "\n"


def test_a_character_split_between_writes_is_held_back() -> None:
    from hutch._output import for_run

    pieces: list[str] = []
    output = for_run(pieces.append)
    for stream, data in [(1, b"a\xe2"), (2, b"e"), (1, b"\x82"), (1, b"\xac\xf0\x9f")]:
        output(stream, data)
    output.flush()
    assert pieces == ["a", "e", "€", "\ufffd"]


def test_an_exception_in_on_output_stops_the_run(box: Sandbox) -> None:
    with pytest.raises(ZeroDivisionError):
        box.run("for (;;) console.log('x')", on_output=lambda text: 1 / 0)
    with pytest.raises(Error, match="on_output"):
        box.run("console.log('x')", on_output=lambda text: box.log)
    assert value_of(box.run("1 + 1")) == 2


def test_describe_has_tools_rules_and_limits() -> None:
    text = Sandbox({"math.add": add}, policy="allow call math.add if a < 10", limits=Limits(cpu_seconds=7)).describe()
    for part in ("a: number", "b?: number", "Promise<number>", "a < 10", "7"):
        assert part in text


def test_a_policy_error_points_at_the_mistake() -> None:
    with pytest.raises(PolicyError, match="allow") as caught:
        Sandbox([add], policy="# fine\n  alow call add")
    for problem in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (problem.line, problem.column) == (2, 3)
        assert isinstance(problem, Error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tools": add}, "tools must be a list"),
        ({"tools": [5]}, "must be a function"),
        ({"tools": {"a": "add"}}, "'a' must be a function"),
        ({"tools": [lambda: 1]}, "lambda has no name"),
        ({"tools": [add, add]}, "add"),
        ({"tools": {"a b": add}}, "a b"),
        ({"tools": {"a\0b": add}}, "NUL"),
        ({"tools": [Tool(add, schema="{")]}, "JSON"),
        ({"policy": b"allow"}, "policy must be a str"),
        ({"context": [1]}, "context must be a dict"),
        ({"context": {"user": {"db": object()}}}, r"context\.user\.db"),
        ({"known_tools": "a.b"}, "list of names"),
        ({"env": {"A": 1}}, r"env\['A'\] must be a str"),
        ({"env": {"A=B": "c"}}, "cannot be the name"),
        ({"timezone": "Mars/Olympus"}, 'unknown time zone "Mars/Olympus"'),
        ({"timezone": 5}, "timezone must be a str"),
        ({"limits": {"cpu_seconds": 1}}, r"hutch\.Limits"),
    ],
)
def test_a_bad_option_is_an_error(options: dict[str, Any], message: str) -> None:
    with pytest.raises(Error, match=message):
        Sandbox(**options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"code": b"1"}, "code must be a str"),
        ({"code": "1", "lang": "python"}, '"js" or "sh"'),
        ({"code": "1", "stdin": 5}, "stdin must be"),
        ({"code": "1", "on_output": []}, "on_output must be"),
    ],
)
def test_a_bad_run_is_an_error(box: Sandbox, arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(Error, match=message):
        box.run(**arguments)
    assert value_of(box.run("1")) == 1


def test_any_text_is_a_script(box: Sandbox) -> None:
    assert value_of(box.run("'\ud800'.charCodeAt(0)")) == 0xD800
    assert value_of(box.run("'a\0b'.length")) == 3
    assert value_of(box.run("\ufeffconst a = 1;\r\na + 1\r\n")) == 2
    assert value_of(box.run("")) is None
    assert "SyntaxError" in error_of(box.run("1 +"))


def test_the_public_names() -> None:
    assert {name for name in dir(hutch) if hasattr(hutch, name)} == set(hutch.__all__)
    assert not hasattr(hutch, "Nothing")


def test_a_first_run_imports_nothing_else() -> None:
    program = """
        import sys
        before = set(sys.modules)
        import hutch
        assert hutch.Sandbox().run("1+1").value == 2
        print(*sorted(set(sys.modules) - before))
    """
    assert in_new_process(program) == "hutch hutch._native hutch._sandbox"
