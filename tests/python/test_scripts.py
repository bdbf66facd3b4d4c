"""Scripts as models write them."""

import json
import time

import pytest

from hutch import Limits, Sandbox
from support import error_of, value_of


def shop() -> Sandbox:
    def refund(amount: int) -> str:
        return f"refunded {amount}"

    def broken() -> None:
        raise RuntimeError("down")

    return Sandbox({"stripe.refund": refund, "stripe.broken": broken})


@pytest.mark.parametrize(
    "code",
    [
        "40 + 2",
        "return 42",
        "const x = await Promise.resolve(42); x",
        "if (true) { return 42 }\nreturn 0",
        "Promise.resolve(42)",
        "new Promise(resolve => setTimeout(resolve, 1, 42))",
        "async () => { return 42 }",
        "(async () => 42)()",
        "```js\nconst x = 42;\nx\n```",
        "```javascript\nreturn 42\n```\n",
        "```\n42\n```",
        "Here:\n```js\n42\n```\nDone",
        "Voilà\n```js\n42\n```",
        "/* Use it so:\n```js\nf()\n```\n*/ 42",
        "42 // the answer",
    ],
)
def test_ways_to_give_a_value(box: Sandbox, code: str) -> None:
    assert value_of(box.run(code)) == 42


def test_names_outlive_a_run_and_can_be_declared_again(box: Sandbox) -> None:
    value_of(box.run("const a = 1; let b = 2; var c = 3; function f() { return a } class K { k = 5 }; return"))
    assert value_of(box.run("[a, b, c, f(), new K().k]")) == [1, 2, 3, 1, 5]
    again = "let a = 10; const b = 20; const c = 30; const f = () => 40; function K() { return 50 }"
    assert value_of(box.run(f"{again}; [a, b, c, f(), K()]")) == [10, 20, 30, 40, 50]


def test_a_constant_stays_constant(box: Sandbox) -> None:
    assert "TypeError" in error_of(box.run("const a = 1; a = 2"))
    assert "SyntaxError" in error_of(box.run("const b = 1; const b = 2"))


def test_a_failed_declaration_does_not_spoil_its_name() -> None:
    box = shop()
    error_of(box.run("const b = await tools.stripe.broken()"))
    assert value_of(box.run("const b = 2; b")) == 2


def test_a_tool_is_also_a_global_unless_that_hides_one() -> None:
    box = Sandbox({"stripe.ping": lambda: "pong", "Math.max": lambda: "tool"})
    assert value_of(box.run("[await stripe.ping(), Math.max(1, 2), await tools.Math.max()]")) == ["pong", 2, "tool"]


def test_tools_can_be_listed_and_tested_for() -> None:
    box = Sandbox({"a": lambda: 1, "a.name": lambda: 2, "b.c": lambda: 3, "b.toString": lambda: 4})
    code = "[Object.keys(tools), 'b' in tools, 'x' in tools, await a(), await a.name(), await b.toString(), typeof x]"
    assert value_of(box.run(code)) == [["a", "b"], True, False, 1, 2, 4, "undefined"]
    assert box.run("console.log(tools.b)").stdout == "{ c: [Function: b.c], toString: [Function: b.toString] }\n"
    assert value_of(box.run("await b.c({}, 1).catch(String)")).endswith("but was given 2 arguments.")


def test_console_formats_as_node_does(box: Sandbox) -> None:
    result = box.run("console.log('%s=%d', 'a', 1, {b: [1, 'c'], m: new Map([[1, 2n]])}, null)")
    assert result.stdout == "a=1 { b: [ 1, 'c' ], m: Map(1) { 1 => 2n } } null\n"


def test_timers_wait_and_keep_their_order(box: Sandbox) -> None:
    start = time.monotonic()
    result = box.run("""
        setTimeout(() => console.log("late"), 120);
        clearTimeout(setTimeout(() => console.log("never"), 1));
        setTimeout(() => console.log("soon"), 0);
        queueMicrotask(() => console.log("micro"));
        console.log("now");
    """)
    assert result.stdout.split() == ["now", "micro", "soon", "late"]
    assert time.monotonic() - start >= 0.115


def test_an_error_gives_the_line_and_the_calls_already_made() -> None:
    result = shop().run("await tools.stripe.refund({amount: 5});\n\nnull.oops;")
    error = error_of(result)
    assert "TypeError" in error
    assert "line 3" in error or ":3" in error
    assert result.exit_code == 1
    assert [call.outcome for call in result.calls] == ["ok"]
    assert "stripe.refund" in str(result)


def test_an_unknown_tool_suggests_the_nearest() -> None:
    assert "stripe.refund" in error_of(shop().run("await tools.stripe.refnud({amount: 5})"))


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("const r = tools.stripe.refund({amount: 5}); console.log(r)", "await"),
        ("({r: tools.stripe.refund({amount: 5})})", "await"),
        ("Promise.reject(new Error('lost')); 1", "reject"),
        ("ls -la /tmp | grep x", "shell"),
        ("const total = 1, other = 2;", "total"),
    ],
)
def test_a_common_slip_gets_a_hint(code: str, hint: str) -> None:
    result = shop().run(code)
    assert hint in " ".join([*result.notes, result.error or ""]).lower()
    assert hint in str(result).lower()


def test_a_large_value_is_cut_for_the_model_only(box: Sandbox) -> None:
    result = box.run("Array.from({length: 20000}, (_, id) => ({id, name: 'row ' + id}))")
    text = str(result)
    assert len(result.value) == 20000
    assert len(text) <= 16000
    shown, _ = json.JSONDecoder().raw_decode(text, text.index("["))
    assert shown[0] == {"id": 0, "name": "row 0"}
    assert "$last" in text
    assert value_of(box.run("$last[19999].id")) == 19999


def test_the_budget_can_be_set() -> None:
    result = Sandbox(limits=Limits(result_chars=1000)).run("console.log('é'.repeat(5000)); 'x'.repeat(5000)")
    assert 500 < len(str(result)) <= 1000
    assert (len(result.stdout), len(result.value)) == (5001, 5000)


def test_a_variable_that_hides_a_tool_or_a_global_is_named() -> None:
    box = Sandbox({"rows": lambda: [1]})
    assert "`tools.rows`" in box.run("const rows = await rows()").notes[0]
    assert not box.run("process.missing()").notes
    box.run("function process() {}; const tools = []")
    assert "require('node:process')" in box.run("process.cwd()").notes[0]
    assert value_of(box.run("require('node:process').cwd()")) == "/workspace"
    assert "without `tools.`" in box.run("await tools.rows()").notes[0]
    assert value_of(box.run("await rows()")) == [1]
