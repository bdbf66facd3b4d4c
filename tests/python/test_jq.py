"""jq against its own test suites, and our quick reader, writer and sort against libjq's on seeded random input."""

import functools
import json
import random
import re
import shlex
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from hutch import Limits, Result, Sandbox

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def suites() -> Path:
    said = subprocess.run([sys.executable, ROOT / "tools/deps.py"], capture_output=True, text=True, check=True).stdout
    return Path(re.findall(r'set\(JQ_DIR "(.*)"\)', said)[0], "tests")


def jq(box: Sandbox, text: str | bytes, *words: str) -> Result:
    box.files.write("/tmp/in", text)
    return box.run(f"jq {shlex.join(words)} </tmp/in", lang="sh")


def output(box: Sandbox, text: str | bytes, *words: str) -> str:
    result = jq(box, text, *words)
    assert result.exit_code == 0, str(result)
    return result.stdout


def values(lines: list[str]) -> list[Any]:
    """As jq's own runner compares them: numbers as doubles, keys in any order."""

    def number(text: str) -> float:
        return float(text) + 0.0

    read = functools.partial(json.loads, parse_int=number, parse_float=number, strict=False)
    return [json.dumps(read(line), sort_keys=True) for line in lines]


def passes(box: Sandbox, lines: list[str]) -> bool:
    if lines[0].startswith("%%FAIL"):
        result = jq(box, "", "-L", "/tmp/modules", "--", lines[1])
        return result.exit_code == 3 and ("IGNORE" in lines[0] or "\n".join(lines[2:]) in result.stderr)
    program, text, *expected = lines
    result = jq(box, text, "-c", "-L", "/tmp/modules", "--", program)
    return result.exit_code in (0, 5) and values(result.stdout.split("\n")[:-1]) == values(expected)


@pytest.mark.parametrize("name", ["jq", "man", "onig", "manonig", "base64", "uri", "optional"])
def test_jq_s_own_suite(name: str) -> None:
    modules = (path for path in (suites() / "modules").rglob("*") if path.is_file())
    files = {f"/tmp/{path.relative_to(suites())}": path.read_bytes() for path in modules}
    text = re.sub(r"(?m)^[ \t]*#.*$", "", (suites() / f"{name}.test").read_text())
    cases = [block.split("\n") for block in re.split(r"\n\s*\n", text.strip())]
    assert len(cases) >= 2
    with Sandbox(files=files, env={"PAGER": "less"}) as box:
        assert [lines[:2] for lines in cases if not passes(box, lines)] == []


def random_number(chance: random.Random) -> str:
    def digits(most: int) -> str:
        return "".join(chance.choices("0001234567899", k=chance.randint(1, most)))

    whole = chance.choice(["0", digits(3), digits(22)]).lstrip("0") or "0"
    fraction = chance.choice(["", "", "." + digits(3), "." + digits(18), ".00000" + digits(4)])
    return chance.choice(["", "", "-"]) + whole + fraction + chance.choice([""] * 6 + ["e5", "E-3", "e+20"])


def random_string(chance: random.Random) -> str:
    pieces = [
        "a",
        "b",
        "key",
        "a longer run of plain text",
        "é",
        "😀",
        "\x7f",
        "\\n",
        '\\"',
        "\\\\",
        "\\u0000",
        "\\ud83d\\ude00",
    ]
    return '"' + "".join(chance.choices(pieces, k=chance.choice([0, 1, 1, 1, 2, 5]))) + '"'


def random_json(chance: random.Random, depth: int = 3) -> str:
    def space() -> str:
        return chance.choice(["", "", "", " ", "\n  ", "\r\n\t"])

    kind, size = chance.randrange(7 if depth else 5), chance.choice([0, 1, 2, 3, 5, 9, 20])
    if kind < 5:
        return [random_number, random_string][kind % 2](chance) if kind else chance.choice(["true", "false", "null"])
    parts = [space() + random_json(chance, depth - 1) + space() for _ in range(size)]
    if kind == 5:
        return f"[{','.join(parts)}]"
    return "{" + ",".join(f"{space()}{random_string(chance)}{space()}:{part}" for part in parts) + "}"


def random_values(seed: int, count: int) -> list[str]:
    chance = random.Random(seed)
    return [random_json(chance) for _ in range(count)]


def test_the_reader_agrees_with_libjq_s(box: Sandbox) -> None:
    """Only libjq's parser reads --seq. The texts are long enough for values to be cut between two reads."""
    texts = random_values(1, 1500)
    texts.append(f"[{','.join(texts)}]")
    theirs = output(box, "".join(f"\x1e{text}\n" for text in texts), "-c", "--seq", ".")
    assert output(box, "\n".join(texts), "-c", ".") == theirs.replace("\x1e", "")
    assert theirs.count("\n") == len(texts)


def test_the_reader_finds_the_errors_that_libjq_s_does(box: Sandbox) -> None:
    """Deep inside arrays, our reader is never tried."""
    chance, depth, failures = random.Random(2), 9900, 0
    for text in random_values(3, 600):
        at = chance.randrange(len(text))
        damage = chance.choice([*',:[]{}"\\\n\x01-.ex', ""])
        damaged = f"\n[{text[:at]}{damage}{text[at + chance.randrange(2) :]},?"
        ours, theirs = jq(box, "[" + damaged, "."), jq(box, "[" * depth + damaged, ".")
        if damaged.count("]") <= text.count("]"):
            assert ours.stderr == theirs.stderr, damaged
            failures += "at EOF" not in ours.stderr
    assert failures > 200


@pytest.mark.parametrize("flags", ["", "-c", "-S", "-a", "--tab", "--indent 7", "--indent 0"])
def test_the_writer_agrees_with_libjq_s(box: Sandbox, flags: str) -> None:
    """Only libjq's printer does colours. The arithmetic gives doubles that have no literal."""
    text, program = "\n".join(random_values(4, 200)), "., [.. | numbers | . * 1, . / 8, . / 3, . / 1e5]"
    theirs = re.sub(r"\x1b\[[\d;]*m", "", output(box, text, "-C", *flags.split(), program))
    assert output(box, text, *flags.split(), program) == theirs


def test_literals_keep_their_digits_and_compare_exactly(box: Sandbox) -> None:
    chance = random.Random(5)
    texts = [random_number(chance) for _ in range(5000)]
    texts += [text + "0" * 20 + "1" for text in texts if "." in text and "e" not in text.lower()]
    numbers = [Decimal(text) for text in texts]
    assert output(box, " ".join(texts), ".").split() == [str(number) for number in numbers]
    assert output(box, " ".join(texts), "-s", "sort[]").split() == [str(number) for number in sorted(numbers)]


@pytest.mark.parametrize("key", [".", "length?", "type, ."])
def test_sorting_is_stable_and_agrees_with_libjq_s_comparison(box: Sandbox, key: str) -> None:
    program = f"""[to_entries | sort_by(.value | {key})[] | [[.value | {key}], .key]]
        | [range(1; length) as $i | .[$i - 1] < .[$i]] | [length, all]"""
    assert output(box, f"[{','.join(random_values(6, 3000))}]", "-c", program) == "[2999,true]\n"


def test_memory_goes_with_a_jq_that_is_killed() -> None:
    script = """for i in $(seq 150); do jq -n '("x" * 300000) as $s | $s | test("y+") | repeat($s)' | head -c 1; done"""
    with Sandbox(limits=Limits(memory_mb=24)) as box:
        result = box.run(script, lang="sh")
    assert (result.status, result.stdout) == ("ok", '"' * 150)


def test_an_endless_program_stops_and_variables_stay() -> None:
    with Sandbox(limits=Limits(cpu_seconds=0.3)) as box:
        assert box.run("kept=yes; jq -n 'last(repeat(1))'", lang="sh").status == "limit"
        assert box.run("echo $kept; jq -n 1", lang="sh").stdout == "yes\n1\n"


def test_local_time_is_the_sandbox_s() -> None:
    with Sandbox(timezone="Asia/Kolkata") as box:
        assert output(box, "0", "-r", 'strflocaltime("%R %z"), strftime("%R")') == "05:30 +0530\n00:00\n"
