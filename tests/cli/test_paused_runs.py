import json
import os
import pty
import re
import subprocess

import pytest

from cli_support import HUTCH, PATIENCE, hutch

FLAGS = ["--tool", "pay=tee -a made", "--policy", "policy", "--state", "state"]
SCRIPT = "console.log('before'); for (const n of [1, 2]) console.log(await pay({n}).catch(e => e.message)); 'end'"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "policy").write_text("allow call pay\nask call pay\n")
    return tmp_path


def pending_id(done):
    assert done.returncode == 75, done.stderr
    return re.search(r"call (\S+): pay", done.stderr)[1]


def test_approve_and_reject_in_later_processes(folder):
    first = hutch("run", *FLAGS, "-e", SCRIPT, cwd=folder)
    assert (first.stdout, (folder / "made").exists()) == ("before\n", False)
    assert pending_id(first) in hutch("run", *FLAGS, "-e", "1", cwd=folder).stderr
    assert "needs one to load" in hutch("approve", pending_id(first), "--state", "state", cwd=folder).stderr
    second = hutch("approve", pending_id(first), *FLAGS, "--by", "ann", cwd=folder)
    assert second.stdout == "{ n: 1 }\n"
    assert json.loads(hutch("resume", *FLAGS, "--json", cwd=folder).stdout)["pending"][0]["args"] == {"n": 2}
    third = hutch("reject", *FLAGS, pending_id(second), "too late", cwd=folder)
    assert (third.returncode, third.stdout.endswith(': too late\n"end"\n')) == (0, True)
    assert (folder / "made").read_text() == '{"n":1}\n'

    assert hutch("replay", "state", cwd=folder).stdout == first.stdout + second.stdout + third.stdout
    assert (folder / "made").read_text() == '{"n":1}\n'
    assert 'call pay {"n":1}: allow, approved by ann, ok' in hutch("log", "state", cwd=folder).stdout


def test_with_nobody_to_ask_the_call_is_refused(folder):
    done = hutch("run", *FLAGS[:4], "-e", "await pay()", cwd=folder)
    assert (done.returncode, (folder / "made").exists()) == (1, False)
    assert "--state" in done.stderr


def test_a_terminal_is_asked(folder):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nnot today\n")
    command = [HUTCH, "run", *FLAGS[:4], "-e", SCRIPT]
    done = subprocess.run(
        command, cwd=folder, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=PATIENCE, check=True
    )
    assert b'pay {"n":1}' in os.read(ours, 10000)
    os.close(ours)
    os.close(theirs)
    assert re.fullmatch(rb'before\n\{ n: 1 \}\n.*: not today\n"end"\n', done.stdout)


def test_cancelling_and_looking_at_a_replay(folder):
    hutch("run", *FLAGS, "-e", "var n = 1", cwd=folder)
    hutch("run", *FLAGS, "-e", "n = 2; await pay(); n = 3", cwd=folder)
    assert hutch("resume", "--cancel", *FLAGS, cwd=folder).returncode == 130
    _, second, call = map(json.loads, hutch("log", "state", "--json", cwd=folder).stdout.splitlines())
    for entry, value in ((second["entry"] - 1, "1\n"), (call["entry"], "2\n")):
        assert hutch("replay", "state", "--until", str(entry), "-e", "n", cwd=folder).stdout == value


def test_a_key_file(folder):
    (folder / "key").write_bytes(os.urandom(32))
    hutch("run", "--state", "state", "--key-file", "key", "-e", "var a = 'hunter2'", cwd=folder)
    assert b"hunter2" not in (folder / "state").read_bytes()
    assert "encrypted" in hutch("log", "state", cwd=folder).stderr
    assert "hunter2" in hutch("log", "state", "--key-file", "key", cwd=folder).stdout


def test_what_scripts_wrote_stays_text(folder):
    code = "const s = '</pre><script>\x1b[2J\u202e'; console.log(s + s.length); await pay({[s]: s}); throw new Error(s)"
    hutch("run", "--tool", "pay=cat", "--state", "state", "-e", code, cwd=folder)
    text, page = hutch("log", "state", cwd=folder).stdout, hutch("log", "state", "--html", cwd=folder).stdout
    assert not {"\x1b", "\u202e"} & set(text + page)
    assert r"<script>\u001b[2J\u202e" in text
    assert "<script" not in page
    assert r"&#60;script&#62;\u001b[2J\u202e19" in page


@pytest.mark.parametrize("flag", ["--trusted-key", "--revoked", "--audit", "--redact", "--key-file"])
def test_a_guard_after_the_script_is_not_ignored(folder, flag):
    (folder / "a.js").write_text("console.log('ran')")
    done = hutch("run", "a.js", flag, "x", cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert hutch("run", "--", "a.js", flag, "x", cwd=folder).stdout == "ran\n"


@pytest.mark.parametrize(("before", "count"), [("read first", 39999), ("true", 40000)])
def test_unread_input_outlasts_a_pause(folder, before, count):
    (folder / "input").write_text("line\n" * 40000)
    command = [HUTCH, "run", *FLAGS, "-c", f"{before}; tool pay > /dev/null; wc -l"]
    with (folder / "input").open() as file:
        first = subprocess.run(
            command, cwd=folder, stdin=file, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert before != "true" or file.read(5) == "line\n"
    assert hutch("approve", pending_id(first), *FLAGS, cwd=folder).stdout == f"{count}\n"
    assert hutch("replay", "state", cwd=folder).stdout == f"{count}\n"


@pytest.mark.parametrize("ends", [True, False])
def test_a_pipe_is_kept_if_it_ends_and_otherwise_does_not_seem_to(folder, ends):
    command = [HUTCH, "run", *FLAGS, "-c", "tool pay > /dev/null; wc -l"]
    reader, writer = os.pipe()
    with os.fdopen(reader) as source, os.fdopen(writer, "wb", 0) as sink:
        sink.write(b"a\nb\n")
        if ends:
            sink.close()
        first = subprocess.run(
            command, cwd=folder, stdin=source, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
    done = hutch("approve", pending_id(first), *FLAGS, cwd=folder)
    assert (done.returncode, done.stdout) == ((0, "2\n") if ends else (137, ""))
    assert ends or "standard input was lost" in done.stderr
    again = hutch("replay", "state", cwd=folder)
    assert (again.returncode, again.stdout, again.stderr) == (0, done.stdout, done.stderr)
