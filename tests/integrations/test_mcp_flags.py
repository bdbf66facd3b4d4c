"""hutch-mcp reads its flags in Python, and `hutch run` in C. They must agree."""

import re
import socket
import subprocess

import pytest

from hutch import Error, Mount, Sandbox, tokens
from hutch._limits import _UNITS
from hutch._mcp import flags, http
from mcp_support import ROOT

HUTCH = ROOT / "build/hutch"


def test_it_has_every_flag_and_limit_of_the_sandbox():
    theirs = subprocess.check_output([HUTCH, "repl", "--help"], text=True)
    ours = flags._parser().format_help()
    names = re.findall(r"^  (--[a-z-]+|\w+=\d+) ", theirs, re.MULTILINE)
    assert len(names) > len(_UNITS) + 15
    assert set(names) <= set(ours.split())


@pytest.mark.parametrize(
    "words",
    [
        *(["--cpu", it] for it in ("1500ms", "2", ".5", "2.", "1.5M", "1min", "1h", "0", "0.0001", "-1", "1e3", "1d", "", " 1", "٣")),
        *(["--memory", it] for it in ("64M", "64", "1g", "0.5GiB", "65536KB", "67108864b", "1T", "64 M", "9" * 25)),
        *(["--limit", it] for it in ("calls=7", "calls=7.0", "calls=1k", "calls", "call=7", "output_mb=1.5K", "tool_seconds=1m")),
        *(["--mount", it] for it in (".:/a", ".:/a:rw", ".:/a:ro", ".:/a:overlay", ".:a", ":/a", ".", ".:/a:wr", "absent:/a")),
        *(["--env", it] for it in ("A=1", "A=", "PATH", "=1", "NOT_SET_HERE")),
        *(["--context", it] for it in ('{"a": 1}', "[]", "{", '{"a": 1, "a": 2}')),
        *(["--tool", it] for it in ("a.b=cat", "a", "a=", "a b=cat")),
        *(["--secret-header", it] for it in ("https://a.test/** X-Key=PATH", "X-Key=PATH", "https://a.test/** X-Key=NOT_SET_HERE")),
        ["--cpu", "1", "--limit=cpu_seconds=2", "--cpu=3"],
        ["--mount", ".:/a", "--mount", "..:/a"],
        ["--tool", "a=cat", "--tool", "a=cat"],
        ["--context", "{}", "--context", "{}"],
        ["--policy", "absent"],
        ["--tz", "Mars/Olympus"],
        ["--redact", "password"],
        ["--pol", "x"],
    ],
    ids=" ".join,
)  # fmt: skip
def test_it_takes_what_the_command_takes(words):
    accepted = subprocess.run([HUTCH, "run", *words, "-e", "1"], capture_output=True, check=False).returncode == 0
    try:
        given = flags.parse(words)
        Sandbox(dict.fromkeys(given.programs, lambda: 1), **given.options).close()
    except Error:
        assert not accepted
    else:
        assert accepted


def test_figures_and_mounts():
    options = flags.parse(
        ["--cpu=1", "--limit=cpu_seconds=1.5m", "--memory=0.5G", "--limit=output_mb=64K", "--mount=a:b:/c:rw"]
    ).options
    limits = options["limits"]
    assert (limits.cpu_seconds, limits.memory_mb, limits.output_mb) == (90, 512, 1 / 16)
    assert options["mounts"] == {"/c": Mount("a:b", "rw")}


def test_a_token_and_its_keys_from_files(tmp_path):
    keys = tokens.keygen()
    secret, public = keys.secret, keys.public
    (tmp_path / "token").write_text(tokens.issue(secret, "allow call a", expires=3600) + "\r\n")
    (tmp_path / "keys").write_text(f"# the issuer\n{public}  # since May\n")
    options = flags.parse([f"--token={tmp_path}/token", f"--trusted-key={tmp_path}/keys"]).options
    box = Sandbox({"a": lambda: 1, "b": lambda: 2}, **options)
    assert [box.run(f"await tools.{name}()").status for name in "ab"] == ["ok", "error"]
    with pytest.raises(Error, match=r"^a token or a secret key was given in the place of something else$"):
        flags.parse(["--trusted-key", secret])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--polcy", "x"], "Did you mean --policy"),
        (["--limit", "call=1"], "Did you mean calls"),
        (["--idle", "1m"], "give --http"),
        (["--http", "0", "--state", "x"], "each client has its own"),
        (["--http", "localhost"], "PORT or HOST:PORT"),
        (["--http", "65536"], "PORT or HOST:PORT"),
        (["--http", "0", "--allow-origin", "*"], "one origin"),
        (["--http", "0", "--bearer-file", "/dev/null"], "must hold bearer tokens"),
        (["--http", "0", "--max-sandboxes", "0"], "above 0"),
    ],
)
def test_mistakes(words, complaint):
    with pytest.raises(Error, match=complaint):
        flags.parse(words)


def test_beyond_loopback_it_needs_a_bearer_token(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda address, family: address[:2])
    (tmp_path / "bearers").write_text("a" * 16)
    assert http.listen(flags.parse(["--http", "8000"]).http) == ("127.0.0.1", 8000)
    for host in ("0.0.0.0", "[::]"):
        with pytest.raises(Error, match="needs a bearer token"):
            http.listen(flags.parse(["--http", f"{host}:8000"]).http)
    assert http.listen(flags.parse(["--http=0.0.0.0:8000", f"--bearer-file={tmp_path}/bearers"]).http) == (
        "0.0.0.0",
        8000,
    )


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Error, match="already in use"):
        http.listen(flags.parse(["--http", str(taken.getsockname()[1])]).http)
