"""hutch.amla, where a comparison with amla-sandbox cannot tell. tests/integrations/test_amla_parity.py has that."""

import asyncio
import gc
import importlib
import json
import re
import subprocess
import sys
import threading
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import hutch
from hutch import amla
from hutch.amla import (
    AuditConfig,
    Constraint,
    ConstraintSet,
    MethodCapability,
    Param,
    Runtime,
    RuntimeConfig,
    Sandbox,
    ToolCallCap,
    ToolDefinition,
    _cbor,
    _ed25519,
    create_sandbox_tool,
    to_policy,
)
from hutch.amla.auth import EphemeralAuthority

PACKAGE = Path(hutch.__file__).parent
SEED = bytes(range(32))


def echo(**params: Any) -> dict[str, Any]:
    return params


def test_the_layer_and_hutch_meet_only_at_the_public_api() -> None:
    for path in PACKAGE.rglob("*.py"):
        text, depth = path.read_text(), len(path.relative_to(PACKAGE).parts)
        if "amla" not in path.relative_to(PACKAGE).parts:
            assert "amla" not in text, path
            continue
        for module, names in re.findall(rf"^from \.{{{depth}}}(\w*) import (.*)", text, re.MULTILINE):
            assert not module, path
            assert set(names.split(", ")) <= set(hutch.__all__), path


def test_both_versions_names() -> None:
    old, new = MethodCapability("a", max_calls=1), ToolCallCap("b", max_calls=2)
    assert (old.key(), new.key(), amla.METHOD_CAPABILITY_TYPE) == ("cap:method:a", "cap:tool-call:b", "method")
    assert old == ToolCallCap("a", max_calls=1) != new
    assert type(MethodCapability.from_dict(new.to_dict())) is MethodCapability
    assert importlib.import_module("hutch.amla.capabilities.method").MethodCapability is MethodCapability
    box = Sandbox(capabilities=[old, new])
    counts = box.get_call_counts()
    assert list(counts) == [old.key(), new.key()]
    assert counts == {"cap:tool-call:a": 1, "cap:method:b": 2}
    assert counts != {"cap:tool-call:a": 1, "cap:method:a": 1}
    assert (counts["cap:method:b"], "cap:tool-call:a" in counts, "a" in counts) == (2, True, False)
    assert [box.get_remaining_calls(key) for key in ("cap:tool-call:a", "cap:method:b", "cap:method:c")] == [1, 2, None]


def test_private_names_that_tests_reach_for(tmp_path: Path) -> None:
    tool = create_sandbox_tool([echo])
    assert tool._tool_map == {"echo": echo}
    tool.sandbox._runtime._capabilities = [MethodCapability("other")]
    assert not tool.execute("await echo()").success
    with Sandbox(audit_config=AuditConfig(tmp_path / "log")) as box:
        collector = box._audit_collector
        box.shell("true")
        assert [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()] == [
            each.to_dict() for each in collector._entries
        ]
    assert (box._runtime, box._audit_collector, collector._file) == (None, None, None)


@pytest.mark.parametrize(
    "request_",
    [
        "{number: 0}",
        "{id: 'mcp:echo', params: {n: 1}}",
        """{id: 'mcp:echo', params: '{"n": NaN}'}""",
        """{id: 'mcp:echo', params: '{"n": -1e999}'}""",
        """{id: 'mcp:echo', params: '{"n": 1, "n": 9}'}""",
        "{id: 'mcp:echo', params: '['.repeat(1e5)}",
        "{argv: [1]}",
        "{argv: ['echo', '--n', '9']}",
    ],
)
def test_a_script_that_skips_the_globals_gains_nothing(request_: str) -> None:
    seen = []
    capabilities = [ToolCallCap("**", ConstraintSet([Param("n") <= 5]))]
    box = Sandbox(
        tools=[ToolDefinition("echo", "")],
        capabilities=capabilities,
        tool_handler=lambda name, params: seen.append(params),
    )
    box.execute(f"await tools.amla({request_}).catch(() => {{}}); await echo({{n: 2}})")
    assert seen == [{"n": 2}]


def test_scripts_cannot_break_the_globals() -> None:
    box = create_sandbox_tool([echo]).sandbox
    box.shell(
        "ln -s /opt/amla in; ln /opt/amla/globals.js hard; : > hard; : > in/tools.json; chmod 0 /opt/amla/bin/tool; mv /opt /tmp/opt; rm -rf /opt"
    )
    assert (
        box.execute("return await echo({a: 1})") == box.shell("echo 1 | xargs tool echo --a | jq -c .") == '{"a":1}\n'
    )
    assert (
        box.shell("mkdir -p /tmp/a/b && echo x > /dev/null && cd /tmp && mv a /workspace && touch /tmp/c && echo fine")
        == "fine\n"
    )
    box.execute("await fs.writeFile('/a', '')")
    assert "only /workspace and /tmp can be changed" in box.last_stderr


def test_the_commands_outlive_a_hard_stop() -> None:
    tool = create_sandbox_tool([echo], limits=hutch.Limits(cpu_seconds=0.5))
    assert "was reset" in tool.execute("'a'.repeat(8e6).indexOf('a'.repeat(1e5) + 'b')").stderr
    assert tool.run("tool echo --a 1 | jq .a; node -p 'listTools()[0]'", "shell") == "1\necho\n"
    assert tool.run("return shell.run('tool echo')", "javascript") == "{}\n\n"


def test_a_script_can_read_about_its_tools() -> None:
    schema = {"properties": {"q": {"type": "string", "description": "What to find"}}, "required": ["q"]}
    tools = [
        ToolDefinition("notion:search", "Searches", schema),
        ToolDefinition("..:../x", "\ud800", {"properties": 1}),
    ]
    box = Sandbox(tools=tools)
    assert box.shell("find /tools -type f | sort") == "/tools/README.md\n/tools/__/.._x.md\n/tools/notion/search.md\n"
    page = box.shell("cat /tools/notion/search.md")
    assert box.shell("tool --help notion.search") in page
    assert "What to find" in page
    assert "await search(" in page
    assert "/tools/PROVIDER/NAME.md" in box.shell("cat /ENVIRONMENT.md")


def test_a_tool_may_have_any_name_and_description() -> None:
    names = ["process", "console", "require", "JSON", "tools", "setTimeout", "__proto__", "9", "a:"]
    box = Sandbox(tools=[ToolDefinition(name, "'\"`\n\\") for name in names], tool_handler=lambda name, params: name)
    assert json.loads(box.execute("return Promise.all(listTools().map((name) => globalThis[name]()))")) == names


def test_a_rejection_may_be_handled_late() -> None:
    code = "const late = Promise.reject(new Error('e')); await new Promise((done) => setTimeout(done, 2)); return late.catch(() => 'handled')"
    assert create_sandbox_tool().execute(code) == amla.ExecutionResult("handled\n")


def test_results_that_cannot_cross() -> None:
    results = {"nan": float("nan"), "long": "x" * 100, "surrogate": "\ud800"}
    runtime = Runtime.for_testing(
        tool_handler=lambda name, params: results[params["which"]], tools_json='[{"name": "get"}]'
    )
    runtime._config.max_tool_result_size = 100
    runtime.execute("tool get --which nan; tool get --which long")
    assert "internal: Tool result not JSON-serializable" in runtime.last_stderr
    assert "get failed: Tool call failed: Tool result too large: 102 bytes (max 100)" in runtime.last_stderr
    assert json.loads(runtime.execute("tool get --which surrogate")) == "\ud800"


def test_max_steps_bounds_calls() -> None:
    runtime = Runtime.for_testing(tool_handler=lambda name, params: 1, tools_json='[{"name": "one"}]', max_steps=3)
    assert runtime.execute("tool one; tool one") == "1\n1\n"
    with pytest.raises(amla.RuntimeError, match=r"^Execution exceeded maximum steps \(3\)"):
        runtime.execute("while true; do tool one; done")


def test_under_execute_async_the_handler_runs_on_the_callers_loop_in_order() -> None:
    seen = []
    box = Sandbox(
        tools=[ToolDefinition("note", "")],
        tool_handler=lambda name, params: seen.append((params["n"], threading.get_ident())),
    )

    async def main() -> list[str]:
        code = "await Promise.all([0, 1, 2, 3, 4].map((n) => note({n: n + %d}))); return %d"
        return await asyncio.gather(*(box.execute_async(code % (base, base)) for base in (0, 5)))

    assert asyncio.run(main()) == ["0\n", "5\n"]
    assert seen == [(n, threading.get_ident()) for n in range(10)]


def test_a_slow_call_that_was_made_is_not_reported_as_denied() -> None:
    box = Sandbox(
        tools=[ToolDefinition("slow", "")],
        tool_handler=lambda name, params: time.sleep(0.3),
        limits=hutch.Limits(tool_seconds=0.1),
    )
    assert box.execute("return await slow()") == "null\n"
    said = asyncio.run(box.execute_async("return slow().catch((error) => error.message)"))
    assert re.fullmatch(r"null\n|tool call 'mcp:slow' failed: .* may still take effect.*\n", said)


def test_a_cancelled_run_is_audited_and_leaves_the_sandbox_usable() -> None:
    async def main() -> Sandbox:
        began = asyncio.Event()

        async def handler(name: str, params: dict[str, Any]) -> None:
            began.set()
            await asyncio.Event().wait()

        box = Sandbox(tools=[ToolDefinition("hang", "")], tool_handler=handler, audit_config=AuditConfig())
        run = asyncio.create_task(box.execute_async("await hang()"))
        await began.wait()
        run.cancel()
        await asyncio.wait([run])
        return box

    box = asyncio.run(main())
    assert [(each.type, each.data.get("success")) for each in box.get_audit_entries()] == [
        ("command_create", None),
        ("tool_call", False),
        ("command_exit", None),
    ]
    assert box.execute("return 1") == "1\n"


def test_threads_that_share_a_tool_get_their_own_stderr() -> None:
    tool = create_sandbox_tool()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: tool.shell(f"echo {n} >&2; exit {n % 2}"), range(40)))
    assert [(each.stderr, each.success) for each in results] == [(f"{n}\n", n % 2 == 0) for n in range(40)]


def test_a_tool_that_uses_its_own_sandbox_gets_an_error() -> None:
    def again() -> str:
        return tool.run("return 1", "javascript")

    tool = create_sandbox_tool([again])
    assert "cannot run a script in the sandbox that called it" in tool.run("return await again()", "javascript")


def test_a_dropped_sandbox_is_freed() -> None:
    tool = create_sandbox_tool([echo])
    tool.execute("await echo()")
    watched = weakref.ref(tool.sandbox._runtime)
    del tool
    gc.collect()
    assert watched() is None


def signed(**changes: Any) -> bytes:
    body = _cbor.decode(EphemeralAuthority.from_seed(SEED).create_pca().to_cbor())
    del body["signature"]
    body |= changes
    return _cbor.encode({**body, "signature": "ed25519:" + _ed25519.sign(SEED, _cbor.encode(body)).hex()})


def open_with(token: bytes) -> Runtime:
    trusted = [EphemeralAuthority.from_seed(SEED).public_key_hex()]
    return Runtime(RuntimeConfig(pca_bytes=token, trusted_authorities=trusted, capabilities=[ToolCallCap("**")]))


def grant(kind: str = "tool-call", **data: Any) -> dict[str, Any]:
    return {"key": "k", "type": kind, "data": _cbor.encode({"tool": "**", **data})}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"capabilities": [grant(), grant()]}, "have the key 'k'"),
        ({"capabilities": [grant("root")]}, "unknown type 'root'"),
        ({"capabilities": [grant(constraints=[{"type": "le"}])]}, "cannot be enforced"),
        ({"capabilities": [1]}, "malformed"),
        ({"issuer": "ed25519:" + "00" * 32}, "not trusted"),
        ({"expires_at": "2001-01-01T00:00:00.123456789Z"}, "expired"),
        ({"expires_at": "never"}, "not a time"),
        ({"version": [1, 0]}, "version"),
        ({"audience": "x"}, "unknown one"),
    ],
)
def test_a_signed_token_can_still_be_refused(changes: dict[str, Any], reason: str) -> None:
    with pytest.raises(amla.RuntimeError, match=f"^Failed to create runtime.*{reason}"):
        open_with(signed(**changes))


def test_a_token_for_something_else_allows_no_call() -> None:
    assert open_with(signed(payload=[1])).can_call("mcp:a")
    assert not open_with(signed(capabilities=[grant("spawn")])).can_call("mcp:a")


def test_no_damaged_token_is_accepted() -> None:
    token = signed()
    flipped = [token[:at] + bytes([token[at] ^ bit]) + token[at + 1 :] for at in range(len(token)) for bit in (1, 0x40)]
    for damaged in [*flipped, *(token[:end] for end in range(1, len(token), 7)), b"\x81" * 9999, b"\x9b" + b"\xff" * 8]:
        with pytest.raises(amla.RuntimeError, match=r"^Failed to create runtime"):
            open_with(damaged)


def test_codeact_gets_the_prompt_and_a_sandbox(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(
        sys.modules,
        "langgraph_codeact",
        types.SimpleNamespace(create_codeact=lambda model, **parts: {"model": model, **parts}),
    )
    monkeypatch.setitem(sys.modules, "langchain.chat_models", types.SimpleNamespace(init_chat_model=str.upper))
    graph = amla.create_amla_codeact("name", [echo])
    assert (graph["model"], graph["tools"]) == ("NAME", [echo])
    assert "### `echo({})`" in graph["prompt"]
    assert "{{" not in graph["prompt"]
    assert graph["eval_fn"]("return await echo({a: 1})", {}) == ('{"a":1}\n', {})
    assert amla.create_amla_codeact(1, [], prompt="{mine}")["prompt"] == "{mine}"
    monkeypatch.setitem(sys.modules, "langgraph_codeact", None)
    with pytest.raises(ImportError, match="pip install langgraph-codeact"):
        amla.create_amla_codeact(1, [])


def test_the_command() -> None:
    def run(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "hutch.amla.cli", *words], capture_output=True, text=True, check=False
        )

    assert run().stdout == f"Already precompiled: {amla.precompile_module()}\n"
    failed = run("--wasm-path", "/no/such")
    assert (failed.returncode, failed.stderr[:7]) == (1, "Error: ")


def test_to_policy() -> None:
    either = Constraint.or_([Param("to").ends_with("@a*b"), Param("a b/not").not_exists()])
    capabilities = [
        ToolCallCap("mcp:pay", ConstraintSet([Param("amount") <= 9.5, either]), 3),
        ToolCallCap("mcp:list", ConstraintSet([Param("n") < 5]), 1),
        ToolCallCap("mcp:list"),
        ToolCallCap("mcp:never", max_calls=0),
    ]
    assert to_policy(capabilities).splitlines() == [
        "allow call list",
        'allow call pay if amount <= 9.5 and (to matches "*[@]a[*]b" or not ["a b"]["not"] exists)',
        "limit call pay to 3 calls",
    ]
    assert to_policy([ToolCallCap("mcp:a/**")], {"a/b": "a.b", "c": "c"}) == "allow call a.b\n"
    assert hutch.Sandbox([echo]).child(to_policy([])).run("await echo()").status == "error"


@pytest.mark.parametrize(
    ("capabilities", "names", "reason"),
    [
        ([ToolCallCap("stripe/**")], None, r"'stripe/\*\*' has no equivalent.*pass `names`"),
        ([ToolCallCap("*")], None, "pass `names`"),
        ([ToolCallCap("mcp:*")], None, "pass `names`"),
        ([ToolCallCap("mcp:a\nallow call b")], None, "pass `names`"),
        ([ToolCallCap("**")], {"a": "*"}, "cannot be a tool's name"),
        ([ToolCallCap("**")], {"a": "c", "b": "c"}, "one name"),
        ([ToolCallCap("**", max_calls=1)], {"a": "a", "b": "b"}, "a, b share its max_calls"),
        (
            [ToolCallCap("mcp:a", max_calls=1), ToolCallCap("**", max_calls=2)],
            None,
            "'mcp:a' has no equivalent.*would also count",
        ),
        ([ToolCallCap("mcp:a", ConstraintSet([Param("items/0") == 1]))], None, "one item of a list"),
        ([ToolCallCap("mcp:a", ConstraintSet([Param("n") == [1]]))], None, r"not with \[1\]"),
        ([ToolCallCap("mcp:a", ConstraintSet([Param("n") >= 10**23]))], None, "too large"),
    ],
)
def test_to_policy_names_what_has_no_equivalent(
    capabilities: list[ToolCallCap], names: dict[str, str] | None, reason: str
) -> None:
    with pytest.raises(ValueError, match=reason):
        to_policy(capabilities, names)
