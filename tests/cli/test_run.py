import json
import signal
from pathlib import Path

import pytest

from cli_support import PATIENCE, hutch, start, value_of


def test_only_e_prints_the_last_value(tmp_path: Path) -> None:
    code = "console.log('hi'); ({a: [1, 'é'], big: 2n ** 64n})"
    (tmp_path / "a.js").write_text(code, encoding="utf-8")
    assert hutch("run", "-e", code).stdout == 'hi\n{"a":[1,"é"],"big":18446744073709551616}\n'
    assert hutch("run", tmp_path / "a.js").stdout == "hi\n"
    assert hutch("run", "-", stdin=code).stdout == "hi\n"


@pytest.mark.parametrize("how", [["-"], ["-e", "console.log(1);\nthrow new Error('broke' + 'n')"]])
def test_an_uncaught_error_is_shown_once(how: list[str]) -> None:
    done = hutch("run", *how, stdin="console.log(1);\nthrow new Error('broke' + 'n')")
    assert (done.returncode, done.stdout, done.stderr.count("Error: broken")) == (1, "1\n", 1)


def test_notes_go_to_stderr() -> None:
    done = hutch("run", "-e", "ls -la | grep x")
    assert done.stdout == ""
    assert "hutch: note: " in done.stderr


def test_json_holds_the_whole_result() -> None:
    done = hutch("run", "--json", "--tool", "t=cat", "-e", "console.log('o'); console.error('e'); tools.t({n: 1})")
    result = json.loads(done.stdout)
    assert [(c["tool"], c["args"], c["verdict"]) for c in result.pop("calls")] == [("t", {"n": 1}, "allow")]
    assert result == {
        "status": "ok",
        "exit_code": 0,
        "value": {"n": 1},
        "stdout": "o\n",
        "stderr": "e\n",
        "error": None,
        "notes": [],
        "text": 'stdout:\no\nstderr:\ne\nvalue: {"n":1}',
    }
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("flags", "code", "word"),
    [
        (["--cpu", "0.05s"], "for (;;) {}", "cpu"),
        (["--memory=32M"], "const a = []; for (;;) a.push(new Array(1e6).fill(1))", "memory"),
        (["--limit", "wall_seconds=50ms"], "await new Promise(r => setTimeout(r, 60000))", "wall"),
        (["--limit", "output_mb=1K"], "for (;;) console.log('x')", "output"),
        (["--limit", "calls=2", "--tool", "t=cat"], "for (;;) await tools.t()", "calls"),
    ],
)
def test_a_limit_gives_124_and_is_named(flags: list[str], code: str, word: str) -> None:
    done = hutch("run", *flags, "-e", code)
    assert done.returncode == 124
    assert word in done.stderr.lower()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Usage:"),
        (["rnu"], "Did you mean `hutch run`?"),
        (["a.js"], "hutch run a.js"),
        (["run"], "one script"),
        (["run", "-e", "1", "-"], "one script"),
        (["run", "-e"], "-e needs a value"),
        (["run", "--polcy", "p"], "Did you mean --policy?"),
        (["run", "--policy", "a", "--policy", "b"], "only once"),
        (["run", "--json=1"], "takes no value"),
        (["run", "--cpu", "0"], "such as 500ms"),
        (["run", "--cpu", "99999999999999999999s"], "such as 500ms"),
        (["run", "--memory", "lots"], "such as 64K"),
        (["run", "--limit", "call=1"], "Did you mean calls?"),
        (["run", "--tool", "t"], "NAME=COMMAND"),
        (["run", "--tool", "a b=cat", "-e", "1"], "cannot name a tool"),
        (["run", "--env", "HUTCH_TEST_UNSET"], "not set"),
        (["run", "--context", "{", "-e", "1"], "context"),
        (["run", "gone.js"], "cannot read gone.js: No such file"),
        (["run", "."], "Is a directory"),
        (["run", "--limit", "script_mb=1K", "/dev/zero"], "over the limit"),
        (["run", "a.js", "--policy", "p"], "--policy comes after the script"),
        (["run", "a.js", "--token", "t", "--trusted-key", "k"], "--trusted-key comes after the script"),
        (["run", "--state", "same", "--audit", "./same", "-e", "1"], "a file each"),
        (["run", "--audience", "support", "-e", "1"], "no token"),
        (["repl", "a.js"], "hutch run a.js"),
    ],
)
def test_mistakes_on_the_command_line(args: list[str], message: str, tmp_path: Path) -> None:
    done = hutch(*args, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_and_version() -> None:
    assert "repl" in hutch("--help").stdout
    assert "memory_mb=256" in hutch("run", "--help").stdout
    assert hutch("--version").stdout.startswith("hutch 0.")


def test_a_scripts_arguments_cannot_add_a_tool(tmp_path: Path) -> None:
    (tmp_path / "a.js").write_text("await tools.t()")
    done = hutch("run", "--", "a.js", "--tool", "t=touch made", cwd=tmp_path)
    assert done.returncode == 1
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_as_windows_saves_them(tmp_path: Path, encoding: str, mark: str) -> None:
    script = "#!/usr/bin/env node\r\nconsole.log((await tools.t({s: `é\r\n😀`})).s)\r\n"
    (tmp_path / "a.js").write_bytes((mark + script).encode(encoding))
    (tmp_path / "p").write_bytes((mark + "# é\r\nallow call t\r\n").encode(encoding))
    done = hutch("run", "--tool", "t=cat", "--policy", "p", "a.js", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("é\n😀\n", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n'é'".encode("cp1252"), "a.js:2: the byte 0xE9 is not UTF-8"),
        ("1 + 1".encode("utf-32"), "neither UTF-8 nor UTF-16"),
        ("1 + 1".encode("utf-16")[:-1], "neither UTF-8 nor UTF-16"),
    ],
)
def test_other_encodings_are_refused(tmp_path: Path, content: bytes, message: str) -> None:
    (tmp_path / "a.js").write_bytes(content)
    done = hutch("run", "a.js", cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


def test_policy_with_context(tmp_path: Path) -> None:
    (tmp_path / "p").write_text("allow call t if n <= $most\n")
    flags = ["--tool", "t=tee -a calls", "--policy", "p", "--context", '{"most": 5}']
    code = "[await tools.t({n: 5}), await tools.t({n: 6}).catch(e => e.message)]"
    allowed, denied = value_of(code, *flags, cwd=tmp_path)
    assert allowed == {"n": 5}
    assert "n <= $most" in denied
    assert (tmp_path / "calls").read_text() == '{"n":5}\n'


def test_an_empty_policy_allows_nothing_and_a_bad_one_is_placed(tmp_path: Path) -> None:
    args = ["run", "--tool", "t=cat", "--policy", "p", "-e", "await tools.t()"]
    (tmp_path / "p").write_text("")
    assert hutch(*args, cwd=tmp_path).returncode == 1
    (tmp_path / "p").write_text("\nalow call t\n")
    done = hutch(*args, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("hutch: p: ")
    assert "line 2" in done.stderr


def test_open_stdin_is_not_waited_for() -> None:
    with start("run", "-e", "1 + 1") as process:
        assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("busy", ["for (;;) {}", "await new Promise(r => setTimeout(r, 60000))"])
def test_output_streams_and_a_signal_stops_the_run(number: int, busy: str) -> None:
    with start("run", "-e", f"console.log('begun'); {busy}") as process:
        assert process.stdout
        assert process.stdout.readline() == b"begun\n"
        process.send_signal(number)
        assert process.wait(PATIENCE) == 128 + number


def test_a_closed_stdout_ends_the_run() -> None:
    with start("run", "-e", "for (;;) console.log('y')") as process:
        assert process.stdout
        assert process.stderr
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (141, b"")
