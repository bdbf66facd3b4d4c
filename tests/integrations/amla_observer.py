"""amla_observer.py PACKAGE: prints, as JSON by topic, what that package's public API does with fixed cases.

It reads {"tokens": ...} from standard input. No traceback is shown, since that would quote the package's source.
"""

import asyncio
import dataclasses
import importlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from random import Random
from types import SimpleNamespace
from typing import Any, Literal, Optional
from unittest.mock import MagicMock

from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel

import amla_random
from amla_programs import COMMANDS, SCRIPTS

sys.tracebacklimit = 0
amla = importlib.import_module(sys.argv[1])
Observations = Iterator[tuple[object, object]]

SUBMODULES = "audit auth bash_tool capabilities capabilities.constraints capabilities.patterns capabilities.tool_call cli codeact langgraph runtime runtime.wasm sandbox schema tools tools.conversion tools.definition tools.handlers tools.ingest _wasm"
FLAGS = {"a": "integer", "n": "number", "s": "string", "b": "boolean", "l": "array", "o": "object"}
SCHEMA = {"type": "object", "properties": {key: {"type": kind} for key, kind in FLAGS.items()}, "required": ["a"]}
RESULTS = {
    "tuple": (1, 2),
    "keys": {2: 1, "b": [], 10: {}},
    "set": {1},
    "text": 'é"\n',
    "none": None,
    "floats": [1.0, 0.1],
}


def module(name: str) -> Any:
    return importlib.import_module(f"{sys.argv[1]}.{name}")


def outcome(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as problem:
        return [type(problem).__name__, str(problem), vars(problem)]


def parameters(function: Any) -> list[str]:
    listed = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.name != "limits" and each.name[0] != "_"
    ]
    return [f"{each.kind} {each.name} {'' if each.name == 'description' else repr(each.default)}" for each in listed]


def signatures() -> Observations:
    yield "exports", sorted(set(amla.__all__) - {"MethodCapability", "METHOD_CAPABILITY_TYPE", "to_policy"})
    for home in map(module, SUBMODULES.split()):
        for name, thing in vars(home).items():
            if name[0] == "_" or not getattr(thing, "__module__", "").startswith(sys.argv[1]):
                continue
            place = f"{thing.__module__.removeprefix(sys.argv[1])}.{name}"
            if inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
                yield place, parameters(thing)
            for member in dir(thing) if inspect.isclass(thing) else ():
                if member[0] != "_" and member in vars(thing):
                    found = getattr(thing, member)
                    yield f"{place}.{member}", parameters(found) if inspect.isroutine(found) else type(found).__name__


def read(*constraints: dict[str, Any]) -> Any:
    return amla.ToolCallCap.from_dict({"method_pattern": "a", "constraints": list(constraints)})


def evaluations(mixed: bool) -> Observations:
    random = Random(1)
    for _ in range(3000):
        data, params = (
            amla_random.constraint(random, mixed, list(amla_random.FIELDS)),
            amla_random.params(random, mixed),
        )
        capability = read(data)
        constraint = capability.constraints.constraints[0]
        facts = [capability.to_dict(), constraint.referenced_params(), constraint.param_name]
        yield (
            [data, params],
            [outcome(constraint.evaluate, params), outcome(capability.validate_call, "a", params), facts],
        )


def subsumptions() -> Observations:
    random = Random(2)
    for _ in range(8000):
        fields = random.choice([["n"], ["s"], ["n", "/m"]])
        pair = [amla_random.constraint(random, False, fields) for _ in range(2)]
        parent, child = read(*pair).constraints.constraints
        yield pair, parent.subsumes(child)


def patterns() -> Observations:
    random = Random(3)
    for _ in range(8000):
        pair = amla_random.pattern(random), amla_random.pattern(random)
        yield pair, [amla.method_matches_pattern(*pair), amla.pattern_is_subset(*pair)]


def handler(method: str, params: Any) -> Any:
    if method == "fail":
        raise ValueError("it broke")
    return RESULTS[params["give"]] if "give" in params else {"method": method, "params": params}


def new_sandbox(**options: Any) -> Any:
    names = ["echo", "fail", "notion:search", "a/b", "9-lives"]
    tools = [amla.ToolDefinition(name, f"About {name}", {"type": "object"}) for name in names]
    one_flag = {"type": "object", "properties": {"q": {"type": "string", "description": "What"}}, "required": ["q"]}
    tools += [amla.ToolDefinition("math.add", "Adds", SCHEMA), amla.ToolDefinition("find", "Finds", one_flag)]
    return amla.Sandbox(tools=tools, tool_handler=handler, **options)


def without_stack(stderr: str) -> str:
    return re.sub(r"^    at .*\n", "", stderr, flags=re.MULTILINE).strip()


def programs() -> Observations:
    box = new_sandbox()
    for script in SCRIPTS:
        lines: list[str] = []
        yield script, [box.execute(script, lines.append), lines, without_stack(box.last_stderr)]
    for command in COMMANDS:
        yield command, [box.shell(command, "b\na\n"), box.last_stderr]
    yield "a program as input", box.execute("return 1", stdin=b"return await echo({a: 2})")
    yield "async", asyncio.run(box.execute_async("return await echo({a: 2})"))
    yield "blank", outcome(box.shell, " ")
    for steps in (2, 3):
        yield steps, outcome(amla.Runtime.for_testing(tools_json="", max_steps=steps).execute, "echo a")
    yield "given None", amla.Sandbox(tools=None, capabilities=None).can_call("a")
    waiting = amla.Sandbox(tools=box.tools, tool_handler=lambda method, params: asyncio.sleep(0))
    yield "a coroutine", waiting.execute("return echo().catch((error) => error.message)")
    with box:
        pass
    yield (
        "closed",
        [
            outcome(box.execute, "1"),
            box.last_stderr,
            box.can_call("a"),
            box.get_call_counts(),
            len(box.get_capabilities()),
        ],
    )


def authorisations() -> Observations:
    authority = module("auth").EphemeralAuthority()
    box = new_sandbox(pca=authority.create_pca().to_cbor(), trusted_authorities=[authority.public_key_hex()])
    yield "only a token", [box.get_capabilities(), box.execute("return echo().catch((error) => error.message)")]
    random = Random(4)
    for _ in range(25):
        data = [
            {
                "method_pattern": pattern,
                "constraints": [amla_random.constraint(random, False, ["n", "s"], 1)][: random.randrange(3)],
                "max_calls": random.choice([None, 0, 1, 2]),
            }
            for pattern in random.sample(["mcp:echo", "**", "*", "mcp:a/*", "a/b", "notion:search", "mcp:fail"], 3)
        ]
        box = new_sandbox(capabilities=[amla.ToolCallCap.from_dict(each) for each in data])
        for name, method in random.choices(
            [("echo", "mcp:echo"), ("a_b", "mcp:a/b"), ("search", "notion:search"), ("fail", "mcp:fail")], k=6
        ):
            params = {key: amla_random.value(random, key, False) for key in "ns"}
            script = f"try {{ return await {name}({json.dumps(params)}) }} catch (error) {{ return error.message }}"
            yield [data, script], [box.can_call(method, params), box.execute(script), box.get_call_counts()]


@dataclasses.dataclass
class Point:
    x: float
    tags: list[str] = dataclasses.field(default_factory=list)


class Order(BaseModel):
    count: int = 1


MaybeInt = Optional[int]  # noqa: UP045 - amla-sandbox does not read `int | None`


def plan(city: str, points: list[Point], order: Order, anything, mode: Literal["a"] = "a", days: MaybeInt = 3) -> str:
    """Plans a trip.

    Args:
        city: Where to: by name
        days (int): How long
    """
    return f"{city} in {days}"


def bare():
    return None


def tools() -> Observations:
    functions = [plan, bare]
    yield "definitions", [amla.tool_from_function(each).to_dict() for each in functions]
    yield "for JavaScript", amla.format_tool_descriptions_js(functions)
    yield "unknown", outcome(amla.create_tool_handler(functions), "mcp:other", {})
    yield (
        "shorthand",
        repr(
            module("bash_tool")._parse_constraints(
                {"a": "<= 5", "b": ">1.5", "c": "==2", "d": "startswith:/a", "e": [1], "f": True}
            )
        ),
    )
    tool = amla.create_sandbox_tool(functions, constraints={"plan": {"days": "<=5"}}, max_calls={"bare": 2})
    yield (
        "budgets",
        [tool.sandbox.get_remaining_calls(f"cap:tool-call:mcp:{name}") for name in ("plan", "bare", "other")],
    )
    yield "descriptions", tool.get_tool_descriptions()
    for prompt in (
        tool.get_system_prompt(),
        tool.get_system_prompt(include_tools=False),
        tool.get_system_prompt_for_separate_tools(),
    ):
        yield "prompt", re.findall(r"^(?:##+ .*|  - .*|- `(?:plan|bare).*)", prompt, re.MULTILINE)
    call = "console.error('e'); return await plan({city: 'Oslo', points: [], order: {}, anything: 1, days: 2})"
    yield (
        "run",
        [
            tool.run(call, "js"),
            tool.run("true", "shell"),
            repr(tool.shell("")),
            amla.create_amla_sandbox(functions)(call, {}),
        ],
    )
    for made, arguments in zip(
        [tool.as_langchain_tool(), *tool.as_langchain_tools()],
        [{"code": call, "language": "javascript"}, {"code": call}, {"command": "echo a"}],
        strict=True,
    ):
        yield (
            made.name,
            [
                made.args_schema.__name__,
                made.args_schema.model_json_schema()["required"],
                made.invoke(arguments),
                "plan(" in made.description,
            ],
        )
    stand_in = MagicMock(last_stderr="e", **{"execute.return_value": "o", "shell.side_effect": ValueError("no")})
    yield "a stand-in", [repr(amla.SandboxTool(stand_in).execute("1")), repr(amla.SandboxTool(stand_in).shell("a"))]
    with_method = MagicMock(func=None, _run=plan, args_schema=None, description="Plans")
    with_method.name = "plan"
    spec = {"name": "a", "description": "A", "parameters": SCHEMA, "input_schema": SCHEMA}
    for made, definitions in (
        amla.from_langchain([langchain_tool("trip")(plan), bare]),
        amla.from_langchain([SimpleNamespace(func=plan)]),
        amla.from_langchain([with_method]),
        amla.from_openai([{"type": "function", "function": spec}, {"name": "b"}], {"a": lambda: 1}),
        amla.from_claude([spec, {"name": "b"}]),
    ):
        yield "ingested", [[each.__name__ for each in made], [each.to_dict() for each in definitions]]


def audit() -> Observations:
    config = amla.AuditConfig(agent_id="agent", custom_enricher=lambda data: {**data, "more": 1})
    box = new_sandbox(audit_config=config)
    yield "at first", list(box.get_audit_entries())
    box.audit_collector.new_turn()
    box.shell("echo a; false")
    varying = ("session_id", "timestamp", "runtime_id", "command_hash", "duration_nanos")
    for entry in box.get_audit_entries():
        yield (
            entry.type,
            [[key, type(value).__name__ if key in varying else value] for key, value in entry.to_dict().items()],
        )


def drained() -> Observations:
    lines = [
        '{"type": "a", "session_id": "s", "timestamp": "2020-01-01T00:00:00Z"}',
        "",
        "junk",
        '{"timestamp": "2020-01-01T00:00:00"}',
        '{"type": "b", "timestamp": "never"}',
    ]
    for entry in amla.AuditCollector().drain_from_runtime(
        SimpleNamespace(_drain_audit_buffer=lambda: "\n".join(lines))
    ):
        yield entry.type, [entry.session_id, entry.data, entry.timestamp.year == 2020, str(entry.timestamp.tzinfo)]


def tokens() -> Observations:
    """Each runtime opens the given tokens, and makes the same ones."""
    authority = module("auth").EphemeralAuthority.from_seed(bytes(range(32)))
    yield "key", authority.public_key_hex()
    for name, token in json.load(sys.stdin)["tokens"].items():
        config = amla.RuntimeConfig(pca_bytes=bytes.fromhex(token), trusted_authorities=[authority.public_key_hex()])
        result = outcome(lambda config=config: amla.Runtime(config).execute("echo opened"))
        yield name, result if isinstance(result, str) else result[1][:24]


def new_tokens() -> Observations:
    authority = module("auth").EphemeralAuthority.from_seed(bytes(range(32)))
    yield "default", authority.create_pca().to_cbor().hex()
    yield "narrow", authority.create_pca(["tool_call:mcp:echo", "é" * 200], 600, "ed25519:" + "ab" * 32).to_cbor().hex()


TOPICS = {
    "signatures": signatures(),
    "constraints": evaluations(mixed=False),
    "mixed types": evaluations(mixed=True),
    "subsumes": subsumptions(),
    "patterns": patterns(),
    "programs": programs(),
    "authorisations": authorisations(),
    "tools": tools(),
    "audit": chain(audit(), drained()),
    "tokens": tokens(),
    "new tokens": new_tokens(),
}
json.dump({topic: list(observations) for topic, observations in TOPICS.items()}, sys.stdout)
