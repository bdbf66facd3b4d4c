"""Where hutch.amla must not do as amla-sandbox does: a test for each row of the table in docs/amla.md."""

import asyncio
import builtins
import json
import re
import time
from types import SimpleNamespace
from typing import Any

import pytest

from hutch import Limits, amla
from hutch.amla import (
    AuditConfig,
    Constraint,
    ConstraintSet,
    MethodCapability,
    Param,
    Runtime,
    Sandbox,
    SandboxTool,
    ToolCallCap,
    ToolDefinition,
    ViolationError,
    create_sandbox_tool,
    from_langchain,
    tool_from_function,
)
from hutch.amla.auth import EphemeralAuthority

TOOLS = [ToolDefinition("pay", "Pays"), ToolDefinition("send", "Sends")]


def pay(amount: int = 0, currency: str = "USD") -> int:
    return amount


def sandbox(**options: Any) -> Sandbox:
    return Sandbox(tools=TOOLS, tool_handler=lambda name, params: "done", **options)


def answer(box: Sandbox, call: str) -> str:
    return box.execute(f"try {{ return await {call} }} catch (error) {{ return error.message }}").strip()


def capability(*constraints: Constraint, max_calls: int | None = None) -> ToolCallCap:
    return ToolCallCap("mcp:pay", ConstraintSet(constraints), max_calls)


def test_no_capabilities_allow_nothing() -> None:
    assert "No capability authorizes method 'mcp:pay'" in answer(sandbox(capabilities=[]), "pay()")
    assert not SandboxTool.from_functions([pay], capabilities=[]).execute("await pay()").success
    assert "permission_denied" in amla.create_amla_sandbox([pay], capabilities=[])("await pay()", {})[0]
    assert answer(sandbox(), "pay()") == "done"


def test_a_token_needs_an_authority_and_an_authority_a_token() -> None:
    authority = EphemeralAuthority()
    with pytest.raises(amla.RuntimeError, match=r"^No trusted authorities configured\."):
        sandbox(pca=authority.create_pca().to_cbor())
    with pytest.raises(amla.RuntimeError, match=r"^No PCA provided\."):
        sandbox(trusted_authorities=[authority.public_key_hex()])


@pytest.mark.parametrize("pattern", ["tool_call:mcp:pay", "tool_call:pay"])
def test_a_token_holds_on_every_call(pattern: str, monkeypatch: pytest.MonkeyPatch) -> None:
    authority = EphemeralAuthority()
    token = {"pca": authority.create_pca([pattern]).to_cbor(), "trusted_authorities": [authority.public_key_hex()]}
    assert "No capability authorizes method 'mcp:pay'" in answer(sandbox(**token), "pay()")
    box = sandbox(capabilities=[ToolCallCap("**")], **token)
    assert answer(box, "pay()") == "done"
    assert "permission_denied: The PCA does not authorize method 'mcp:send'" in answer(box, "send()")
    assert (box.shell("tool send"), box.can_call("mcp:send")) == ("", False)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert "permission_denied: The PCA expired" in answer(box, "pay()")
    assert not box.can_call("mcp:pay")


@pytest.mark.parametrize(
    "spec", ["USD", "<=1,000", "<=nan", "==", "===5", "", (1, 2), None, {"le": 5}, [1, Param("a") < 1]], ids=repr
)
def test_unreadable_shorthand_raises(spec: object) -> None:
    with pytest.raises(ValueError, match="Cannot read the constraint"):
        create_sandbox_tool([pay], constraints={"pay": {"amount": spec}})


@pytest.mark.parametrize(
    "spec", ["!='USD'", '!="USD"', "!=USD,EUR", "!=USD or EUR", "!=US*", "!=null", "==True", "!=1,000"]
)
def test_shorthand_does_not_take_an_expression_for_text(spec: str) -> None:
    with pytest.raises(ValueError, match="Cannot read the constraint"):
        create_sandbox_tool([pay], constraints={"pay": {"currency": spec}})


def test_a_string_is_no_list_of_values() -> None:
    data = {"method_pattern": "a", "constraints": [{"type": "not_in", "param": "role", "values": "admin"}]}
    for make in (Param("role").not_in, Param("role").is_in, lambda _: ToolCallCap.from_dict(data)):
        with pytest.raises(TypeError, match=r"such as \['admin'\]"):
            make("admin")


def test_a_budget_of_none_is_the_default() -> None:
    assert create_sandbox_tool([pay], max_calls={"pay": None}).sandbox.get_call_counts() == {"cap:method:mcp:pay": 100}


def test_a_misspelt_name_or_key_raises() -> None:
    with pytest.raises(ValueError, match="constraints names 'pai'"):
        create_sandbox_tool([pay], constraints={"pai": {"amount": "<=5"}})
    with pytest.raises(ValueError, match="max_calls names 'pai'"):
        create_sandbox_tool([pay], max_calls={"pai": 1})
    with pytest.raises(ValueError, match="'max_call'"):
        MethodCapability.from_dict({"method_pattern": "a", "max_call": 1})
    for wrong in (
        {"type": "starts_with", "param": "p", "prefx": "/a"},
        {"type": "starts_with", "param": "p", "value": "/a"},
    ):
        with pytest.raises(ValueError, match="Unknown key"):
            ToolCallCap.from_dict({"method_pattern": "a", "constraints": [{"type": "or", "constraints": [wrong]}]})


@pytest.mark.parametrize(
    ("spec", "good", "bad"),
    [
        ("!=5", 4, 5),
        ("==USD", "USD", "EUR"),
        ("<=1e3", 1000, 1001),
        (Param("x") > 2, 3, 2),
        ([Param("x") > 2, Param("x") < 4], 3, 4),
    ],
    ids=str,
)
def test_further_shorthand_works(spec: object, good: object, bad: object) -> None:
    box = create_sandbox_tool([pay], constraints={"pay": {"x": spec}}).sandbox
    assert (box.can_call("mcp:pay", {"x": good}), box.can_call("mcp:pay", {"x": bad})) == (True, False)


def test_a_child_must_imply_its_parent() -> None:
    x, y = Param("x"), Param("y")
    assert not capability().is_subset_of(capability(x <= 100))
    assert not capability(x <= 5).is_subset_of(capability(x <= 100, y == 1))
    assert not capability(x <= 100).is_subset_of(capability(x == 5))
    assert not (x == 5).subsumes(x <= 100)
    assert not capability(x.not_in([1, "a"])).is_subset_of(capability(x.not_in([1])))
    assert capability(x == 5, y == 1, y.exists()).is_subset_of(capability(x <= 100, y == 1))
    assert capability(x <= 5, y == 1).is_subset_of(
        capability(Constraint.and_([x <= 9, Constraint.or_([y == 1, y == 2])]))
    )


def test_a_chained_comparison_raises() -> None:
    with pytest.raises(TypeError, match="would drop a part"):
        _ = 0 < Param("x") < 10


@pytest.mark.parametrize(
    ("constraint", "value"),
    [
        (Param("x") <= 1000, True),
        (Param("x") == 1, True),
        (Param("x") == [1], [True]),
        (Param("x").is_in([0, 1]), False),
        (Param("x") != 1, "1"),
        (Param("x") != 1, float("nan")),
        (Param("x").not_in(["admin"]), ["admin"]),
        (Param("x") <= 2**53, 2**53 + 1),
    ],
    ids=str,
)
def test_another_type_is_a_violation_and_numbers_are_exact(constraint: Constraint, value: object) -> None:
    with pytest.raises(ViolationError):
        constraint.evaluate({"x": value})


def test_each_capability_has_its_own_counter() -> None:
    box = sandbox(capabilities=[capability(Param("n") <= 1, max_calls=1), capability(Param("n") > 1, max_calls=2)])
    assert box.get_call_counts() == {"cap:tool-call:mcp:pay": 3}
    assert [answer(box, f"pay({{n: {n}}})") == "done" for n in (1, 1, 2, 2, 2)] == [True, False, True, True, False]


def test_only_registered_tools_reach_the_handler() -> None:
    box = sandbox(capabilities=[ToolCallCap("**", max_calls=1)])
    assert "No tool is registered as 'mcp:other'" in answer(box, "__amla__.toolCall('mcp:other')")
    assert answer(box, "pay()") == "done"
    assert answer(Sandbox(tool_handler=lambda name, params: name), "__amla__.toolCall('mcp:other')") == "other"


@pytest.mark.parametrize(
    ("code", "limits", "name"),
    [
        ("for (;;);", Limits(cpu_seconds=0.3), "cpu_seconds"),
        ("for (let all = [];;) all.push(new Array(1e5).fill(1))", Limits(memory_mb=32), "memory"),
    ],
)
def test_time_and_memory_are_limited(code: str, limits: Limits, name: str) -> None:
    tool = create_sandbox_tool([pay], limits=limits)
    result = tool.execute(f"console.log('begun'); {code}")
    assert (result.success, result.stdout) == (False, "begun\n")
    assert name in result.stderr
    assert tool.run("return await pay({amount: 1})", "javascript") == tool.run("tool pay --amount 1", "shell") == "1\n"


def test_output_that_a_limit_cut_short_is_not_returned() -> None:
    box = Sandbox(limits=Limits(output_mb=0.01))
    with pytest.raises(amla.RuntimeError, match=r"^Runtime error: .*output_mb"):
        box.shell("seq 100000")
    assert "output_mb" in box.last_stderr


def test_code_input_and_lines_may_be_long() -> None:
    box, text = Sandbox(), "é'x" * 100_000
    assert box.execute(f"return {json.dumps(text)}") == text + "\n"
    assert box.shell("cat", stdin=text) == box.shell(f'printf %s "{text}"') == text


def test_timers_wait() -> None:
    start = time.monotonic()
    assert Sandbox().execute("setTimeout(console.log, 60, 'b'); setTimeout(console.log, 0, 'a')") == "a\nb\n"
    assert time.monotonic() - start >= 0.05


def test_async_calls_overlap() -> None:
    async def main() -> str:
        second_began = asyncio.Event()

        async def handler(name: str, params: dict[str, Any]) -> str:
            if name == "send":
                second_began.set()
            await asyncio.wait_for(second_began.wait(), 30)
            return name

        return await Sandbox(tools=TOOLS, tool_handler=handler).execute_async("return Promise.all([pay(), send()])")

    assert asyncio.run(main()) == '["pay","send"]\n'


@pytest.mark.parametrize(
    "code",
    [
        "throw new Error('boom')",
        "Promise.reject(new Error('boom'))",
        "setTimeout(() => boom())",
        "setInterval(() => {}, 5); boom()",
    ],
)
def test_a_failed_script_is_no_success(code: str) -> None:
    result = create_sandbox_tool().execute(code)
    assert (result.success, result.error) == (False, "The script ended with exit status 1.")
    assert "boom" in result.stderr


def test_the_shell_tells_of_failures() -> None:
    runtime = Runtime.for_testing()
    assert (runtime.execute("echo a; exit 3"), runtime.last_exit_code) == ("a\n", 3)
    assert (runtime.execute("nothing"), runtime.last_exit_code) == ("", 127)
    assert "nothing: command not found" in runtime.last_stderr
    assert (runtime.execute("true"), runtime.last_exit_code, runtime.last_stderr) == ("", 0, "")
    assert not create_sandbox_tool().shell("false").success


def test_async_functions_are_tools() -> None:
    async def double(n: int) -> int:
        await asyncio.sleep(0)
        return 2 * n

    tool = create_sandbox_tool([double])
    assert tool.run("return await double({n: 2})", "javascript") == tool.run("tool double --n 2", "shell") == "4\n"
    assert asyncio.run(tool.sandbox.execute_async("return await double({n: 2})")) == "4\n"


def test_signatures_are_read_rightly() -> None:
    def find(limit: int | None = None, *rest: str, **filters: str) -> None: ...

    assert tool_from_function(find).parameters == {
        "type": "object",
        "properties": {"limit": {"type": "integer", "nullable": True}},
    }


def test_a_langchain_tool_keeps_its_name() -> None:
    class Doubler:
        name, description = "double", "Doubles"

        def _run(self, n: int) -> int:
            return 2 * n

    functions, definitions = from_langchain([Doubler()])
    assert functions[0].__name__ == definitions[0].name == "double"
    assert create_sandbox_tool(functions).run("return await double({n: 2})", "javascript") == "4\n"


def test_langchain_tools_do_not_share_a_name() -> None:
    tools = [SimpleNamespace(name="one", func=lambda: 1), SimpleNamespace(name="two", func=lambda: 2)]
    functions, _ = from_langchain([*tools, SimpleNamespace(name="other", func=pay)])
    assert functions[2] is pay
    assert create_sandbox_tool(functions).run("return [await one(), await two()]", "javascript") == "[1,2]\n"


def test_an_async_langchain_tool_keeps_its_name() -> None:
    async def implementation(n: int) -> int:
        return 2 * n

    tool = SimpleNamespace(name="double", description="", func=None, coroutine=implementation, _run=pay)
    assert create_sandbox_tool(from_langchain([tool])[0]).run("return await double({n: 2})", "javascript") == "4\n"
    assert implementation.__name__ == "implementation"


def test_the_audit_has_calls_and_violations() -> None:
    box = sandbox(capabilities=[capability(Param("n") <= 1)], audit_config=AuditConfig())
    box.execute("await pay({n: 1}); await pay({n: 2})")
    entries = list(box.get_audit_entries())
    assert [entry.type for entry in entries] == [
        "command_create",
        "tool_call",
        "constraint_violation",
        "tool_call",
        "command_exit",
    ]
    create, made, violation, denied, end = (entry.data for entry in entries)
    assert (made["tool"], made["success"], made["error"], denied["success"], end["exit_code"]) == (
        "mcp:pay",
        True,
        None,
        False,
        1,
    )
    assert (violation["operation"], violation["constraint"], violation["actual"]) == ("mcp:pay", "n <= 1", "2")
    hashes = {create["command_hash"], made["params_hash"], denied["params_hash"]}
    assert [bool(re.fullmatch("[0-9a-f]{16}", each)) for each in hashes] == [True] * 3


def test_the_runtime_error_is_a_builtin_one() -> None:
    assert amla.RuntimeError.__bases__ == (builtins.RuntimeError,)


def test_scripts_have_node_and_bash_and_no_lasting_variables() -> None:
    box = Sandbox()
    code = "fs.writeFileSync('a', Buffer.from('hi')); globalThis.kept = 1; return [require('fs').readFileSync('a', 'utf8'), path.basename(process.cwd())]"
    assert box.execute(code) == '["hi","workspace"]\n'
    assert box.shell('for n in 1 2; do awk "{print \\$0 $n}" a; done; export KEPT=1; cd /tmp') == "hi1\nhi2\n"
    assert box.execute("return typeof kept") + box.shell('echo "$KEPT$PWD"') == "undefined\n/workspace\n"
    assert (
        box.execute("console.log(new Error('e'), new Map([[1, 2]]), {a: new Set([3])})")
        == 'Error: e [[1,2]] {"a":[3]}\n'
    )


def test_there_is_nothing_to_precompile() -> None:
    assert amla.precompile_module().is_file()
    with pytest.raises(amla.RuntimeError, match=r"^WASM file not found: /no/such$"):
        Sandbox(wasm_path="/no/such")
