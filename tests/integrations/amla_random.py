"""Random constraints, parameters and patterns, as JSON. Each field has a type, which `mixed` sometimes ignores."""

from random import Random
from typing import Any

NUMBERS = [0, 1, 1.0, -1, 2, 2.5, 0.1, 1e-7, 100]
TEXTS = [
    "",
    "a",
    "ab",
    "ba",
    "B",
    "1",
    "a*",
    "?",
    "[a]",
    "a\\",
    'a"',
    "a\nb",
    "é",
    "\U0001f600",
    "\uffff",
    "x@a",
    "# $a",
]
FIELDS: dict[str, list[Any]] = {
    "n": NUMBERS,
    "/m": NUMBERS,
    "s": TEXTS,
    "o/in": TEXTS,
    "a.b": [True, False],
    "l/1": NUMBERS,
}
ANYTHING = [*NUMBERS, *TEXTS[:6], True, False, None, [], [1], [True], ["a"], {}, {"in": "a"}]
OPERANDS = {
    **dict.fromkeys(("lt", "le", "gt", "ge", "eq", "ne"), "value"),
    **dict.fromkeys(("in", "not_in"), "values"),
    **dict.fromkeys(("exists", "not_exists")),
    "starts_with": "prefix",
    "ends_with": "suffix",
    "contains": "substring",
}


def value(random: Random, field: str, mixed: bool) -> Any:
    return random.choice(ANYTHING if mixed and random.random() < 0.25 else FIELDS[field])


def constraint(random: Random, mixed: bool, fields: list[str], depth: int = 2) -> dict[str, Any]:
    if depth and random.random() < 0.25:
        parts = [constraint(random, mixed, fields, depth - 1) for _ in range(random.randrange(4))]
        return {"type": random.choice(["and", "or"]), "constraints": parts}
    field = random.choice(fields)
    # amla-sandbox orders booleans as numbers.
    kind = random.choice(list(OPERANDS)[0 if mixed or field != "a.b" else 4 :])
    made: dict[str, Any] = {"type": kind, "param": field}
    if (key := OPERANDS[kind]) == "values":
        made[key] = [value(random, field, mixed) for _ in range(random.randrange(4))]
    elif key:
        made[key] = value(random, field, mixed) if key == "value" else random.choice(TEXTS)
    return made


def params(random: Random, mixed: bool) -> dict[str, Any]:
    n, m, s, inner, flag, item = (value(random, field, mixed) for field in FIELDS)
    holder = random.choice([{"in": inner}] * 6 + [{}, "in", [{"in": inner}]])
    whole = {"n": n, "m": m, "s": s, "o": holder, "a.b": flag, "l": random.choice([[0, item], [item], {"1": item}])}
    return {key: each if random.random() < 0.95 else None for key, each in whole.items() if random.random() < 0.9}


def pattern(random: Random) -> str:
    return "/".join(
        random.choices(["a", "a", "b", "*", "*", "**", "**", "", "a*", "A", "mcp:a"], k=random.randrange(5))
    )
