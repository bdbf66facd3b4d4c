"""The audit stream: what it says, its chain, redaction, and what happens when it cannot be written."""

import errno
import hashlib
import http.server
import io
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from hutch import Audit, Error, Limits, Mount, Sandbox, Tool, replay
from support import PATIENCE, error_of, eventually, in_new_process, value_of

TOOLS = {"f": lambda **args: 1, "g": lambda **args: 2}


def last_hash(data: bytes, previous: str = "0" * 64) -> str:
    """Checks the chain as the manual specifies it."""
    for line in data.splitlines(keepends=True):
        previous = hashlib.sha256(previous.encode() + line[:-76]).hexdigest()
        assert line[-76:] == f',"hash":"{previous}"}}\n'.encode()
    return previous


class Memory:
    """A destination that can be made to refuse the lines that contain some text."""

    def __init__(self, **options: Any) -> None:
        self.text = ""
        self.refuses: str | None = None
        self.audit = Audit(self, **options)

    def __call__(self, line: str) -> None:
        if self.refuses is not None and self.refuses in line:
            raise OSError(errno.ENOSPC, "full")
        self.text += line

    def lines(self, kind: str | None = None) -> list[dict[str, Any]]:
        assert last_hash(self.text.encode()) == self.audit.last_hash
        return [line for line in map(json.loads, self.text.splitlines()) if kind in (None, line["kind"])]

    def column(self, key: str, kind: str | None = None) -> list[Any]:
        return [line.get(key) for line in self.lines(kind)]


def test_scripts_calls_and_denials_are_there() -> None:
    log = Memory()
    box = Sandbox(TOOLS, policy="allow call f\nallow call g\ndeny call g if n > 1", audit=log.audit)
    code = "await tools.f({n: 1}); await tools.g({n: 2})"
    error_of(box.run(code))
    script, allowed, answer, denied, refusal, end = log.lines()
    assert (script["kind"], script["lang"], script["code"]) == ("script", "js", code)
    for line, entry in zip((allowed, denied), box.log[1:], strict=True):
        for key in ("kind", "id", "time", "tool", "args", "verdict", "rule"):
            assert line[key] == dict(entry)[key]
    assert (answer["id"], answer["outcome"], answer["error"]) == (1, "ok", None)
    assert (denied["verdict"], refusal["id"], refusal["outcome"]) == ("deny", 2, "refused")
    assert "n > 1" in denied["rule"]
    assert "n > 1" in refusal["error"]
    assert (end["kind"], end["status"], end["exit_code"]) == ("end", "error", 1)


def test_a_call_is_written_before_it_is_made(tmp_path: Path) -> None:
    path = tmp_path / "audit"
    box = Sandbox({"peek": lambda: json.loads(path.read_text().splitlines()[-1])["tool"]}, audit=path)
    assert box.run("tool peek", "sh").stdout == '"peek"\n'
    assert path.stat().st_mode & 0o777 == 0o600


def test_file_operations_are_there(tmp_path: Path) -> None:
    log, policy = Memory(), "allow read /m/**\nallow write /m/**\ndeny write /m/no"
    box = Sandbox(mounts={"/m": Mount(tmp_path, "rw")}, policy=policy, audit=log.audit)
    box.run("echo > /m/a; echo > /m/no; mkdir /m/d; echo > /m/d/x; rmdir /m/d; mv /m/a /m/b", "sh")
    entries = [dict(entry) for entry in box.log[1:]]
    for key in ("time", "op", "path", "to", "verdict", "rule"):
        assert log.column(key, "file") == [entry.get(key) for entry in entries]
    assert log.column("error", "outcome") == [entry["error"] for entry in entries]
    assert log.column("outcome", "outcome") == ["ok", "refused", "ok", "ok", "error", "ok"]


@pytest.fixture
def server() -> Iterator[tuple[str, list[str]]]:
    """An address on loopback, and the paths that it has been asked for."""
    asked: list[str] = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.path)
            self.send_response(302 if self.path == "/old" else 200)
            self.send_header("Location", "/new")
            self.send_header("Content-Length", "0")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_requests_are_there_or_are_not_made(server: tuple[str, list[str]]) -> None:
    log, (origin, asked) = Memory(), server
    box = Sandbox(policy=f"allow fetch GET {origin}/**", audit=log.audit)
    error_of(box.run(f"await fetch('{origin}/old'); await fetch('{origin}/x', {{method: 'POST', body: 'b'}})"))
    for key in ("id", "method", "url", "headers", "body", "verdict", "rule"):
        assert log.column(key, "fetch") == [dict(entry)[key] for entry in box.log[1:]]
    assert log.column("status", "outcome") == [302, 200, None]
    log.refuses = '"fetch"'
    assert "audit log" in error_of(box.run(f"await fetch('{origin}/later')"))
    assert asked == ["/old", "/new"]


def test_a_change_shows_with_what_was_asked_for() -> None:
    log = Memory(redact=["pin"])
    box = Sandbox(TOOLS, on_effect=lambda effect: effect.args.update(n=2), audit=log.audit)
    value_of(box.run("await tools.f({n: 1, pin: 7})"))
    assert log.column("args", "call") == [{"n": 2, "pin": "[redacted]"}]
    assert [(r["intercepted"], r["args"]) for r in log.lines("review")] == [("changed", {"n": 1, "pin": "[redacted]"})]


def test_a_line_stays_one_line() -> None:
    log, text = Memory(), 'a\n\r\x1b\x7f\x85\u2028\u2029\0"é€😀'
    value_of(Sandbox(TOOLS, audit=log.audit).run(f"await tools.f({{s: {json.dumps(text)}}}) //\x85"))
    assert log.column("args", "call") == [{"s": text}]
    assert log.text.replace("\n", "").isprintable()


def test_approval_in_a_loaded_sandbox_tells_the_whole_call() -> None:
    first, second, policy = Memory(), Memory(), "allow call *\nask call f"
    box = Sandbox(TOOLS, policy=policy, audit=first.audit)
    box.run("await tools.g(); await tools.f({n: 7})")
    assert first.column("kind")[-2:] == ["call", "pause"]
    loaded = Sandbox.load(box.save(), TOOLS, policy=policy, audit=second.audit)
    assert second.text == ""
    loaded.approve(loaded.pending[0].id, by="ann")
    assert second.column("by") == ["ann"]
    value_of(loaded.resume())
    assert second.column("kind") == ["ruling", "resume", "call", "outcome", "end"]
    assert [(c["id"], c["tool"], c["args"], c["verdict"]) for c in second.lines("call")] == [
        (2, "f", {"n": 7}, "allow")
    ]
    assert len({*first.column("sandbox"), *second.column("sandbox")}) == 1


def test_a_late_reply_is_there() -> None:
    log, release = Memory(), threading.Event()
    box = Sandbox({"slow": Tool(lambda: release.wait(PATIENCE), threaded=True, timeout=0.01)}, audit=log.audit)
    error_of(box.run("await tools.slow()"))
    release.set()
    eventually(lambda: '"late"' in log.text)
    assert log.column("outcome", "outcome") == ["timeout", "late"]


def test_it_is_whole_when_the_journal_is_not() -> None:
    log = Memory()
    box = Sandbox(TOOLS, limits=Limits(history_mb=0.05), audit=log.audit)
    for _ in range(3):
        value_of(box.run("for (let i = 0; i < 20; i++) await tools.f({s: 'x'.repeat(10000)})"))
    assert box.log[0]["kind"] == "gap"
    assert log.column("args", "call") == [{"s": "x" * 10000}] * 60
    assert log.column("id", "outcome") == list(range(1, 61))


def test_replay_is_silent_and_a_crash_is_not(tmp_path: Path) -> None:
    state, snapshots, log = tmp_path / "state", [], Memory()
    with Sandbox({"f": lambda: snapshots.append(state.read_bytes())}, state=state) as box:
        value_of(box.run("await tools.f(); await tools.f()"))
    state.write_bytes(snapshots[-1])
    with Sandbox(TOOLS, state=state, audit=log.audit):
        assert [(line["id"], line["ruling"]) for line in log.lines()] == [(2, "in doubt")]


# When it cannot be written


def test_no_line_no_call() -> None:
    log, made = Memory(), []
    box = Sandbox({"f": lambda: made.append(1)}, audit=log.audit)
    log.refuses = '"call"'
    error = error_of(box.run("try { await tools.f() } catch {} await tools.f()"))
    assert "audit log" in error
    assert "No space left" in error
    with pytest.raises(Error, match="audit log cannot be written"):
        box.run("await tools.f()")
    assert made == []
    log.refuses = None
    value_of(box.run("await tools.f()"))
    assert log.column("outcome", "outcome") == ["withheld", "ok"]
    assert [result.status for result in replay(box.save())] == ["error", "ok"]


@pytest.mark.parametrize("code", ["echo > /m/new", "echo > /m/old", "rm /m/old", "mv /m/old /m/new", "mkdir /m/d"])
def test_no_line_no_file_operation(tmp_path: Path, code: str) -> None:
    log = Memory()
    (tmp_path / "old").write_text("old")
    box = Sandbox(mounts={"/m": Mount(tmp_path, "rw")}, audit=log.audit)
    log.refuses = '"file"'
    assert "audit log" in error_of(box.run(code, "sh"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}
    log.refuses = None
    value_of(box.run("1"))
    assert log.column("outcome", "outcome") == ["withheld"]
    assert [result.status for result in replay(box.save())] == ["error", "ok"]


def test_no_line_no_script() -> None:
    log = Memory()
    log.refuses = ""
    box = Sandbox(audit=log.audit)
    error_of(box.run("echo > ran", "sh"))
    assert box.files.list("/workspace") == []


def test_an_unwritten_end_is_no_success() -> None:
    log = Memory()
    log.refuses = '"end"'
    assert "not recorded" in error_of(Sandbox(audit=log.audit).run("1"))


def test_an_async_function_is_a_failure() -> None:
    async def write(line: str) -> None:
        pass

    assert "audit log" in error_of(Sandbox(audit=Audit(write)).run("1"))


def test_a_write_that_stops_halfway_leaves_whole_lines(tmp_path: Path) -> None:
    path = tmp_path / "audit"
    printed = in_new_process(f"""
        import hutch, resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        audit, made = hutch.Audit({str(path)!r}), []
        box = hutch.Sandbox({{"f": lambda s: made.append(s)}}, audit=audit)
        print(box.run("await tools.f({{s: 'x'.repeat(3000)}})").status, len(made), audit.last_hash)
    """)
    assert printed == f"error 0 {last_hash(path.read_bytes())}"


def test_a_function_cannot_write_to_its_own_stream() -> None:
    inner = []
    audit: Audit = Audit(lambda line: inner.append((Sandbox(audit=audit).run("1").status, len(audit.last_hash))))
    value_of(Sandbox(audit=audit).run("1"))
    assert inner == [("error", 64)] * 2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((3,), {}, "a path, an open file or a function"),
        ((print, "path"), {}, "copy must be"),
        ((print,), {"redact": "password"}, "list of names"),
        ((print,), {"redact": [""]}, "cannot redact"),
        ((print,), {"redact": ["items[*].pin"]}, "any depth"),
        ((print,), {"after": "abc"}, "64 hexadecimal"),
        (("a\0b",), {}, "NUL"),
    ],
)
def test_mistakes(arguments: Any, options: Any, message: str) -> None:
    with pytest.raises(Error, match=message):
        Audit(*arguments, **options)


def test_files_that_are_not_logs_are_left_alone(tmp_path: Path) -> None:
    (tmp_path / "notes").write_text("my notes\n")
    for name, message in [("notes", "does not end with a whole line"), (".", "directory"), ("a/b", "No such file")]:
        with pytest.raises(Error, match=message):
            Audit(tmp_path / name)
    assert (tmp_path / "notes").read_text() == "my notes\n"


# Sharing and appending


def test_appending_goes_on_with_the_chain(tmp_path: Path) -> None:
    path, after = tmp_path / "audit", None
    for _ in range(2):
        audit = Audit(path, after=after)
        Sandbox(audit=audit).run("1")
        after = audit.last_hash
    assert last_hash(path.read_bytes()) == after == Audit(path).last_hash
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(Error, match="does not end at the hash"):
        Audit(path, after=after)


@pytest.mark.parametrize("kept", [0, 1])
def test_later_lines_do_not_hide_a_cut(tmp_path: Path, kept: int) -> None:
    path = tmp_path / "audit"
    audit = Audit(path)
    box = Sandbox(audit=audit)
    box.run("1")
    before = path.read_bytes()
    left = b"".join(before.splitlines(keepends=True)[:kept])
    path.write_bytes(left)
    box.run("2")
    assert last_hash(before + path.read_bytes()[len(left) :]) == audit.last_hash


def test_open_files_get_the_same_bytes(tmp_path: Path) -> None:
    text, binary = io.StringIO(), io.BytesIO()
    with open(tmp_path / "copy", "w", encoding="cp1252", newline="\r\n") as legacy:
        Sandbox(audit=Audit(tmp_path / "audit", text, binary, legacy)).run("'é😀'")
        written = (tmp_path / "audit").read_bytes()
        assert "é😀".encode() in written
        assert text.getvalue().encode() == binary.getvalue() == (tmp_path / "copy").read_bytes() == written


def test_a_file_opened_for_appending_goes_on_too(tmp_path: Path) -> None:
    path = tmp_path / "audit"
    for mode in ("a", "ab", "a+"):
        with open(path, mode) as file:
            audit = Audit(file)
            Sandbox(audit=audit).run("1")
    assert last_hash(path.read_bytes()) == audit.last_hash
    with open(path, "a") as file, pytest.raises(Error, match="does not end at the hash"):
        Audit(file, after="0" * 64)


def test_forks_and_children_share_the_stream() -> None:
    log = Memory()
    box = Sandbox(TOOLS, audit=log.audit)
    for each in (box, box.fork(), box.child("deny call g")):
        value_of(each.run("await tools.f()"))
    names = log.column("sandbox", "call")
    assert len(set(names)) == 3
    assert log.column("parent", "fork") == log.column("parent", "child") == names[:1]


def test_threads_share_one_chain(tmp_path: Path) -> None:
    lines: list[str] = []

    def slowly(line: str) -> None:
        time.sleep(0.0001)
        lines.append(line)

    shared = Audit(slowly)

    def work(number: int) -> None:
        for audit in (shared, Audit(tmp_path / "audit", lambda line: time.sleep(0.0001))):
            box = Sandbox(TOOLS, policy="allow call *\nask call g", on_ask=lambda call: True, audit=audit)
            value_of(box.run("for (let i = 0; i < 10; i++) await tools.f(), await tools.g()"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert last_hash("".join(lines).encode()) == shared.last_hash
    written = (tmp_path / "audit").read_bytes()
    last_hash(written)
    assert written.count(b'"outcome":"ok"') == "".join(lines).count('"outcome":"ok"') == 80


def test_forked_processes_share_a_file(tmp_path: Path) -> None:
    in_new_process(f"""
        import hutch, os
        audit = hutch.Audit({str(tmp_path / "audit")!r})
        child = os.fork()
        hutch.Sandbox({{"f": lambda: 1}}, audit=audit).run("for (let i = 0; i < 300; i++) await tools.f()")
        os.wait() if child else os._exit(0)
    """)
    written = (tmp_path / "audit").read_bytes()
    last_hash(written)
    assert written.count(b"\n") == 2 * 602


# Redaction


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"a": [{"b": {"PassWord": ["x", 1]}}], "n": 1.5}, {"a": [{"b": {"PassWord": "[redacted]"}}], "n": 1.5}),
        (
            {"cards": {"number": 1}, "card": [{"number": 4}]},
            {"cards": {"number": 1}, "card": [{"number": "[redacted]"}]},
        ),
        ({"number": 1, "card.number": 4}, {"number": 1, "card.number": "[redacted]"}),
        ({"h": [["Api-Key", "x"], ["a", "b"]]}, {"h": [["Api-Key", "[redacted]"], ["a", "b"]]}),
        ({"url": "/a?b=1&api_key=x&c=2"}, {"url": "/a?b=1&api_key=[redacted]"}),
        ({"body": '{"a": 1, "password" : "x"}'}, {"body": '{"a": 1, "password" :[redacted]'}),
        ({"url": "/a?user%5Bpassword%5D=x"}, {"url": "/a?user%5Bpassword%5D=[redacted]"}),
        ({"url": "/a?next=%3Fapi_key%3dx"}, {"url": "/a?next=%3Fapi_key%3d[redacted]"}),
        ({"passwords": "reset my password"}, {"passwords": "reset my password"}),
    ],
)
def test_redacted_arguments(given: Any, shown: Any) -> None:
    log = Memory(redact=["password", "card.number", "api_key"])
    box = Sandbox({"echo": lambda **args: args}, audit=log.audit)
    assert value_of(box.run(f"await tools.echo({json.dumps(given)})")) == given
    assert log.column("args", "call") == [shown]


@pytest.mark.parametrize(
    ("code", "lang"),
    [
        ("await tools.login({pin: 'hunter2'})", "js"),
        ("tool login --pin hunter2", "sh"),
        ("await tools.denied({['p' + 'in']: 'hunt' + 'er2'})", "js"),
        ("await tools.typed({['p' + 'in']: 'hunt' + 'er2'})", "js"),
        ("throw new Error(JSON.stringify(await tools.row()))", "js"),
        ("throw new Error((await tools.row()).pin)", "js"),
    ],
)
def test_a_value_does_not_show_elsewhere(code: str, lang: Any) -> None:
    def login(pin: str) -> None:
        raise ValueError(f"{pin} is wrong")

    def typed(pin: int) -> None:
        pass

    log = Memory(redact=["pin"])
    tools = {"login": login, "denied": login, "typed": typed, "row": lambda: {"pin": "hunter2"}}
    policy = 'allow call login\nallow call typed\nallow call row\nallow call denied if pin == "0"'
    assert "hunter2" in str(Sandbox(tools, policy=policy, audit=log.audit).run(code, lang))
    assert log.column("kind")[-1] == "end"
    assert "hunter2" not in log.text


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("JSON.stringify({a: {pin: 'hunter2'}, n: 1})", '{"a":{"pin":"[redacted]"},"n":1}'),
        ("new URLSearchParams({pin: 'hunter2'})", "[redacted]"),
        ("(f => (f.set('pin', 'hunter2'), f))(new FormData())", "[redacted]"),
        ("Buffer.from('\\xffpin=hunter2', 'latin1')", "[redacted]"),
        ("'plain'", "plain"),
    ],
)
def test_redacted_requests(body: str, shown: str, server: tuple[str, list[str]]) -> None:
    log, (origin, _) = Memory(redact=["pin"]), server

    def move(effect: Any) -> None:
        effect.url = effect.url.replace("/a", "/b")

    box = Sandbox(policy=f"allow fetch POST {origin}/a", on_effect=move, audit=log.audit)
    error_of(
        box.run(f"await fetch('{origin}/a?pin=hunter2', {{method: 'POST', headers: {{Pin: 'hunter2'}}, body: {body}}})")
    )
    assert [(line["url"], line["headers"]["pin"], line["body"]) for line in log.lines() if "url" in line] == [
        (f"{origin}/{path}?pin=[redacted]", "[redacted]", shown) for path in "ba"
    ]
    assert "hunter2" not in log.text


def test_what_has_no_bearing_on_a_field_stays() -> None:
    for redact, code in [(["pin"], "throw new Error('spinning')"), (["code", "error"], "[redacted]")]:
        log = Memory(redact=redact)
        Sandbox(audit=log.audit).run("throw new Error('spinning')")
        assert log.column("code", "script") == [code]
        assert ("spinning" in log.column("error", "end")[0]) == (redact == ["pin"])
