"""--audit, and `hutch log` on what it writes."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from cli_support import hutch, value_of


@pytest.fixture
def log(tmp_path: Path) -> Path:
    path = tmp_path / "audit.jsonl"
    flags = ("--audit", str(path), "--redact", "pin", "--tool", "echo=cat")
    assert value_of("await tools.echo({pin: 'hunter2'})", *flags) == {"pin": "hunter2"}
    value_of("await tools.echo({s: '\\x1b[2J\\u202e'}) // \x1b[2J", *flags)
    return path


def last_hash(log: Path) -> str:
    return str(json.loads(log.read_bytes().splitlines()[-1])["hash"])


def test_it_prints_for_a_person(log: Path) -> None:
    done = hutch("log", log)
    assert (done.returncode, done.stderr) == (0, "")
    assert 'call #1 echo {"pin":"[redacted]"}: allow' in done.stdout
    assert "outcome #1: ok" in done.stdout
    assert "// \\u001b[2J" in done.stdout
    assert done.stdout.replace("\n", "").isprintable()
    assert "hunter2" not in log.read_text()


def test_two_commands_make_one_chain(log: Path) -> None:
    done = hutch("log", "--verify", log, last_hash(log).upper())
    assert (done.returncode, done.stdout) == (0, f"8 lines, chained to {last_hash(log)}\n")
    assert "give it after the file" in hutch("log", "--verify", log).stdout
    assert json.loads(hutch("log", "--verify", "--json", log).stdout) == {"lines": 8, "hash": last_hash(log)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: [line.replace(b"allow", b"deny") for line in lines], ":2: the chain breaks"),
        (lambda lines: lines[1:], ":1: the chain breaks"),
        (lambda lines: lines[:3] + lines[4:], ":4: the chain breaks"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], ":2: the chain breaks"),
        (lambda lines: lines + lines[-1:], ":9: the chain breaks"),
        (lambda lines: [*lines[:-1], lines[-1][:-9]], ":8: this is not a whole line"),
        (lambda lines: [line[:-1] + b"\r\n" for line in lines], "CRLF"),
        (lambda lines: lines[:-1], "cut off"),
        (lambda lines: [], "cut off"),
    ],
)
def test_a_change_shows(log: Path, change: Callable[[list[bytes]], list[bytes]], message: str) -> None:
    kept = last_hash(log)
    log.write_bytes(b"".join(change(log.read_bytes().splitlines(keepends=True))))
    done = hutch("log", "--verify", log, kept)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    if message != "cut off":
        assert message in hutch("log", log).stderr


def test_a_hash_does_not_vouch_for_later_lines(log: Path) -> None:
    kept = last_hash(log)
    value_of("1", "--audit", log)
    done = hutch("log", "--verify", log, kept)
    assert done.returncode == 1
    assert "first 8 lines, but not for the 2" in done.stderr


def test_mistakes(log: Path) -> None:
    for args, message in [
        (("run", "--redact", "pin", "-e", "1"), "give --audit"),
        (("run", "--audit", log.parent / "no" / "log", "-e", "1"), "cannot open the audit log"),
        (("log", "--verify", log, ""), "64 hexadecimal"),
        (("log", "--verify", log.parent), "cannot read"),
        (("log", "--html", log), "needs a state"),
    ]:
        done = hutch(*args)
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr
