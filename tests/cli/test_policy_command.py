"""hutch policy and hutch token."""

import json
from pathlib import Path

import pytest

from cli_support import hutch, value_of

POLICY = """\
allow call pay if amount <= $most
ask   call pay if amount > 50
limit call pay to 2 calls
allow call mail.[s]*
deny  call mail.send after read /data/private/**
allow read /data/**
deny  read /data/secrets/**
allow fetch GET https://*
allow env REGION
"""


def saved(folder: Path, name: str, text: str, encoding: str = "utf-8") -> Path:
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def output(*args: str | Path) -> str:
    done = hutch(*args)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def complaint(*args: str | Path) -> str:
    done = hutch(*args)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_check(tmp_path: Path, encoding: str) -> None:
    policy = saved(tmp_path, "p", POLICY.replace("\n", "\r\n"), encoding)
    assert "9 rules, no mistakes" in output("policy", "check", policy)
    assert "did you mean `pays`" in complaint("policy", "check", policy, "--tool", "pays")
    assert "the context has no" in complaint("policy", "check", policy, "--context", "{}")
    void = saved(tmp_path, "v", "allow call a.*\r\nallow call a.b* if n < 1", encoding)
    assert "line 2, column 1: this rule restricts nothing" in complaint("policy", "check", void)


@pytest.mark.parametrize(
    ("effect", "verdict", "rule"),
    [
        (["call", "pay", '{"amount": 5}'], "allow", "allow call pay if amount <= $most"),
        (["call", "pay", '{"amount": 60}'], "ask", "ask   call pay if amount > 50"),
        (["call", "pay"], "deny", None),
        (["call", "other"], "deny", None),
        (["call", "pay", '{"amount": 5}', "--after=call pay", "--after=call pay"], "deny", "limit call pay to 2 calls"),
        (["call", "mail.send"], "allow", "allow call mail.[s]*"),
        (["call", "mail.send", "--after", "read /data/private/a"], "deny", POLICY.splitlines()[4]),
        (["read", "/data/x/../secrets//k"], "deny", "deny  read /data/secrets/**"),
        (["read", "../data/a"], "allow", "allow read /data/**"),
        (["write", "/data/a"], "deny", None),
        (["write", "notes.txt"], "allow", None),
        (["fetch", "https://a.test/x"], "allow", "allow fetch GET https://*"),
        (["fetch", "post", "https://a.test/x"], "deny", None),
        (["fetch", "https://a.test/%2e%2e/x"], "deny", None),
        (["fetch", "https://[::1]/"], "deny", None),
        (["env", "REGION"], "allow", "allow env REGION"),
    ],
)
def test_explain(tmp_path: Path, effect: list[str], verdict: str, rule: str | None) -> None:
    done = hutch("policy", "explain", saved(tmp_path, "p", POLICY), *effect, "--json", "--context", '{"most": 99}')
    answer = json.loads(done.stdout)
    assert (answer["verdict"], answer["rule"]) == (verdict, rule)
    assert done.returncode == {"allow": 0, "deny": 1, "ask": 75}[verdict]


def test_a_suggestion_allows_its_run_and_no_more(tmp_path: Path) -> None:
    (tmp_path / "data").mkdir()
    for name in ("a [1].txt", "b.txt"):
        saved(tmp_path / "data", name, "text")
    flags = ["--tool", "t=cat", "--env", "REGION=eu", "--mount", f"{tmp_path / 'data'}:/data:rw"]
    script = """
        const fs = require('fs');
        await tools.t({n: 1, to: {a: ['x', 'y']}, 'odd key': '"\\nallow call *\\u2028', not: null});
        await tools.t({n: 2.5, when: new Date(0)});
        await tools.t();
        fs.writeFileSync('/data/new', fs.readFileSync('/data/a [1].txt'));
        fs.renameSync('/data/new', '/data/newer');
        'done'"""
    assert value_of(script, *flags, "--state", tmp_path / "state") == "done"
    text = output("policy", "suggest", tmp_path / "state")
    assert "limit call t to 3 calls" in text
    policy = saved(tmp_path, "p", text)
    (tmp_path / "data/newer").unlink()
    assert value_of(script, *flags, "--policy", policy) == "done"
    for effect in (["call", "t", '{"n": 2}'], ["call", "t", '{"n": 1}'], ["call", "u"], ["read", "/data/b.txt"]):
        assert hutch("policy", "explain", policy, *effect).returncode == 1
    lines = saved(tmp_path, "log", output("log", tmp_path / "state", "--json").replace("\n", "\r\n"), "utf-8-sig")
    assert output("policy", "suggest", lines) == text.replace("allow env REGION\n", "")


def test_suggest_from_lines(tmp_path: Path) -> None:
    entries = [{"kind": "call", "tool": "t", "args": {"n": n, "c": "ab"[n % 2]}, "verdict": "allow"} for n in range(99)]
    entries += [
        {"kind": "call", "tool": "refused", "args": {}, "verdict": "deny"},
        {"kind": "call", "tool": "u", "args": {"n": 1}, "original": {"n": 2}, "verdict": "allow"},
        {"kind": "fetch", "method": "GET", "url": "https://a.test:8443/x*?q=1", "verdict": "allow"},
        {"kind": "file", "op": "read", "path": "/d/*\n#", "verdict": "allow"},
    ]
    log = saved(tmp_path, "log", "\n".join(map(json.dumps, entries)))
    assert output("policy", "suggest", log).splitlines()[1:] == [
        'allow call t if c in ["a", "b"] and n >= 0 and n <= 98',
        "limit call t to 99 calls",
        "allow call u if n == 1",
        "allow call u if n == 2",
        "limit call u to 1 calls",
        "allow fetch GET https://a.test:8443/x%2A",
        r'allow read "/d/\\*\u000a#"',
    ]
    for name in ("*", "t\nallow call u"):
        bad = saved(tmp_path, "bad", json.dumps({"kind": "call", "tool": name, "args": {}, "verdict": "allow"}))
        assert "line 1 is not an entry" in complaint("policy", "suggest", bad)


def test_tokens(tmp_path: Path) -> None:
    key = tmp_path / "key"
    public = output("token", "keygen", key).strip()
    assert key.stat().st_mode & 0o777 == 0o600
    assert "exists" in complaint("token", "keygen", key)
    policy = saved(tmp_path, "p", "allow call a\r\nallow call b\r\n", "utf-8-sig")
    wide = output("token", "new", "--key", key, "--policy", policy, "--expires", "1h").strip()
    narrow = output("token", "narrow", wide, "--policy", saved(tmp_path, "q", "deny call b"), "--audience", "x\x1b[2J")
    held = saved(tmp_path, "token", narrow, "utf-16")
    shown = output("token", "inspect", held)
    assert "  | deny call b\n" in shown
    assert "\x1b" not in shown
    first = json.loads(output("token", "inspect", wide, "--json"))["blocks"][0]["id"]

    flags: list[str | Path] = ["--tool", "a=echo 1", "--tool", "b=echo 2", "--token", held, "--audience", "x\x1b[2J"]
    script = "[await tools.a(), await tools.b().catch(() => 'denied')]"
    assert value_of(script, *flags, "--trusted-key", public) == [1, "denied"]
    flags += ["--trusted-key", saved(tmp_path, "keys", f"# ours\n{public}\n")]
    assert "revoked" in complaint("run", *flags, "--revoked", first, "-e", "1")
    assert "no token" in complaint("run", "--trusted-key", public, "-e", "1")
    assert "--expires takes" in complaint("token", "narrow", wide, "--expires", "60")
    assert "hutch token new --key" in complaint("token", "new", "--key", key, "--policy", policy)


def test_an_empty_file_does_not_pass_for_a_narrowing(tmp_path):
    (tmp_path / "wide").write_text("allow call *\n")
    (tmp_path / "empty").write_text("\n")
    hutch("token", "keygen", "key", cwd=tmp_path)
    token = hutch("token", "new", "--key", "key", "--policy", "wide", "--expires", "1h", cwd=tmp_path).stdout.strip()
    done = hutch("token", "narrow", token, "--policy", "empty", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "narrow nothing" in done.stderr
