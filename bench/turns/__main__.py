"""Plays both transcripts of each task against the shop, checks that they agree, and prints the counts."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from hutch import Sandbox
from hutch._mcp.server import ARGUMENTS
from hutch._signature import read_contract

from .shop import Shop
from .tasks import TASKS, Task

TOKENIZER = "gpt-tokenizer@4.1.2"
_HOME = Path(__file__).resolve().parents[2] / "build/bench" / TOKENIZER
_COUNT = """
const {encode} = require('gpt-tokenizer/encoding/o200k_base');
console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8')).map(text => encode(text).length)));
"""


class Transcript(NamedTuple):
    """`messages` goes to the model, from it, to it, and so on. The last is its answer."""

    messages: list[str]
    effects: list[tuple[str, ...]]


class Cost(NamedTuple):
    turns: int
    read: int  # the whole conversation so far, at each turn
    new: int  # each token of input once, as with a perfect prompt cache
    written: int


def compact(value: object, in_order: bool = False) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=in_order)


def by_plain_calls(task: Task) -> Transcript:
    shop = Shop()
    tools = shop.tools()
    definitions = [
        {"name": name, "description": fn.__doc__, "input_schema": json.loads(read_contract(fn, None).input_schema)}
        for name, fn in tools.items()
    ]
    messages, turns = [f"{compact(definitions)}\n{task.request}"], task.plain()
    try:
        calls = next(turns)
        while True:
            results = [tools[name](**args) for name, args in calls]
            messages.append("\n".join(compact({"name": name, "input": args}) for name, args in calls))
            messages.append("\n".join(it if isinstance(it, str) else compact(it) for it in results))
            calls = turns.send(results)
    except StopIteration as end:
        return Transcript([*messages, compact(end.value, in_order=True)], sorted(shop.effects))


def by_script(task: Task) -> Transcript:
    shop = Shop()
    with Sandbox(shop.tools()) as box:
        schema = {"type": "object", "properties": ARGUMENTS, "required": ["code"]}
        prompt = f"{compact([{'name': 'run', 'description': box.describe(), 'input_schema': schema}])}\n{task.request}"
        result = box.run(task.script)
    if result.status != "ok":
        raise SystemExit(f"{task.title}: {result}")
    call = compact({"name": "run", "input": {"code": task.script}})
    return Transcript([prompt, call, str(result), compact(result.value, in_order=True)], sorted(shop.effects))


def count_tokens(texts: list[str]) -> dict[str, int]:
    if not (_HOME / "node_modules/.package-lock.json").exists():
        _HOME.mkdir(parents=True, exist_ok=True)
        quietly = ["--silent", "--ignore-scripts", "--no-audit", "--no-save"]
        subprocess.run(["npm", "install", *quietly, "--prefix", _HOME, TOKENIZER], check=True)
    counts = subprocess.check_output(["node", "-e", _COUNT], input=json.dumps(texts).encode(), cwd=_HOME)
    return dict(zip(texts, json.loads(counts), strict=True))


def cost_of(sizes: list[int]) -> Cost:
    read = sum(sum(sizes[:turn]) for turn in range(1, len(sizes), 2))
    return Cost(len(sizes) // 2, read, sum(sizes[0::2]), sum(sizes[1::2]))


def main() -> None:
    played = {task.title: (by_plain_calls(task), by_script(task)) for task in TASKS}
    for title, (plain, script) in played.items():
        if (plain.messages[-1], plain.effects) != (script.messages[-1], script.effects):
            raise SystemExit(f"{title}: the two ways gave different answers, or had different effects")
    tokens = count_tokens([text for pair in played.values() for way in pair for text in way.messages])
    costs = {title: [cost_of([tokens[it] for it in way.messages]) for way in pair] for title, pair in played.items()}
    costs["All five"] = [Cost(*map(sum, zip(*way, strict=True))) for way in zip(*costs.values(), strict=True)]
    print("| Plain calls → one script | Turns | Tokens read | Of those, new input | Tokens written |")
    print("|---|---|---|---|---|")
    for title, pair in costs.items():
        print(f"| {title} |", " | ".join(f"{a:,} → {b:,}" for a, b in zip(*pair, strict=True)), "|")
    print(f"\nScripted transcripts; o200k_base, from {TOKENIZER}")


main()
