"""`to_policy`, and `is_subset_of`, against the evaluation in Python, on seeded random capabilities."""

import json
from random import Random
from typing import Any

import pytest

import amla_random
import hutch
from hutch import amla

NAMES = {"a": "a", "b": "b", "g/c": "g.c", "x:d": "x.d"}
SCRIPT = """
const made = [];
for (const [name, params] of %s) made.push(await (%s)(params).then(() => true, () => false));
return JSON.stringify(made)
"""


def capability(random: Random, pattern: str, fields: list[str], most: int = 3) -> amla.ToolCallCap:
    constraints = [amla_random.constraint(random, True, fields) for _ in range(random.randrange(most))]
    max_calls = random.choice([None, None, None, 0, 1, 3])
    return amla.ToolCallCap.from_dict({"method_pattern": pattern, "constraints": constraints, "max_calls": max_calls})


def allowed_in_python(capabilities: list[amla.ToolCallCap], calls: list[tuple[str, Any]]) -> list[bool]:
    box = amla.Sandbox(
        tools=[amla.ToolDefinition(name, "") for name in NAMES],
        capabilities=capabilities,
        tool_handler=lambda name, params: 1,
    )
    by_id = [(name if ":" in name else f"mcp:{name}", params) for name, params in calls]
    return json.loads(box.execute(SCRIPT % (json.dumps(by_id), "(params) => __amla__.toolCall(name, params)")))


def allowed_by_policy(policy: str, calls: list[tuple[str, Any]]) -> list[bool]:
    with hutch.Sandbox(dict.fromkeys(NAMES.values(), lambda **params: 1), policy=policy) as box:
        renamed = [(NAMES[name], params) for name, params in calls]
        return json.loads(
            box.run(SCRIPT % (json.dumps(renamed), "name.split('.').reduce((at, part) => at[part], tools)")).value
        )


@pytest.mark.parametrize("names", [None, NAMES], ids=["by pattern", "with names"])
def test_a_policy_allows_the_same_calls(names: dict[str, str] | None) -> None:
    random, verdicts = Random(9), []
    patterns = ["mcp:a", "mcp:a", "mcp:b", "**"] + (["*", "mcp:g/*", "**/c", "x:d", "none"] if names else [])
    fields = [field for field in amla_random.FIELDS if field != "l/1"]
    for _ in range(250):
        capabilities = [capability(random, random.choice(patterns), fields) for _ in range(random.randint(1, 3))]
        calls = [
            (random.choice(list(names or ["a", "a", "b", "g/c"])), amla_random.params(random, True)) for _ in range(30)
        ]
        try:
            policy = amla.to_policy(capabilities, names)
        except ValueError:
            continue
        if 'not o["in"] exists' in policy:  # inside what is no object, that is undecided, and Python passes it
            calls = [(name, params) for name, params in calls if isinstance(params.get("o"), dict | None)]
        expected = allowed_in_python(capabilities, calls)
        assert list(zip(calls, allowed_by_policy(policy, calls), strict=True)) == list(
            zip(calls, expected, strict=True)
        ), policy
        verdicts += expected
    assert min(verdicts.count(True), verdicts.count(False)) > 500


def passes(capability: amla.ToolCallCap, method: str, params: dict[str, Any]) -> bool:
    try:
        capability.validate_call(method, params)
    except amla.CapabilityError:
        return False
    return True


def test_a_subset_allows_nothing_more() -> None:
    random, tried = Random(9), 0
    samples = [amla_random.params(random, True) for _ in range(150)]
    for _ in range(12_000):
        fields = [random.choice(["n", "s"])]
        parent, child = capability(random, "a", fields), capability(random, "a", fields, most=5)
        if parent.constraints and child.is_subset_of(parent):
            for params in filter(lambda params, child=child: passes(child, "a", params), samples):
                tried += 1
                assert passes(parent, "a", params), (parent, child, params)
    assert tried > 1000
