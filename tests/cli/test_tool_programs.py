import signal
from pathlib import Path

import pytest

from cli_support import PATIENCE, hutch, start, value_of, wait_until

HANGS = "hang=sleep 60 & echo $! > pid.tmp; mv pid.tmp pid; wait"


def expect_killed(folder: Path) -> None:
    stat = Path("/proc", (folder / "pid").read_text().strip(), "stat")

    def is_dead() -> bool:
        try:
            return ") Z " in stat.read_text()
        except OSError:
            return True

    wait_until(is_dead)


@pytest.mark.parametrize(
    ("command", "want"),
    [
        ("echo '{\"a\": [1]}'", {"a": [1]}),
        ("echo 12345678901234567890", 12345678901234567890),
        ("echo plain", "plain"),
        ("echo 02134", "02134"),
        (r"printf 'a\nb\n'", "a\nb\n"),
        ("true", ""),
        (r"printf '\377\000a\n'", {"$hutch:bytes": "/wBhCg=="}),
        ("yes | head -n 1", "y"),
    ],
)
def test_output_is_the_result(command: str, want: object) -> None:
    assert value_of("tools.a.b()", "--tool", f"a.b={command}") == want


def test_arguments_stay_data(tmp_path: Path) -> None:
    text = "'; touch made; $(touch made) `touch made`"
    assert value_of(f'tools.t({{s: "{text}"}})', "--tool", "t=cat", cwd=tmp_path) == {"s": text}
    assert not (tmp_path / "made").exists()


def test_large_arguments_whether_or_not_they_are_read() -> None:
    code = "const s = 'x'.repeat(1e6); [(await tools.echo({s})).s === s, await tools.deaf({s})]"
    assert value_of(code, "--tool", "echo=cat", "--tool", "deaf=echo 1") == [True, 1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo 1; echo no stock >&2; exit 3", "exited with status 3: no stock"),
        ("kill -9 $$", "ended by signal 9"),
        ("yes", "more than the limit of 65536 bytes"),
        ("seq 100000 >&2; false", "99999\n100000"),
    ],
)
def test_failures_can_be_caught(command: str, message: str) -> None:
    assert message in value_of("tools.t().catch(e => e.message)", "--limit", "value_mb=64K", "--tool", f"t={command}")


def test_calls_overlap(tmp_path: Path) -> None:
    flags = ["--tool", "a=touch a; until [ -e b ]; do sleep 0.01; done; echo 1"]
    flags += ["--tool", "b=touch b; until [ -e a ]; do sleep 0.01; done; echo 2"]
    assert value_of("Promise.all([tools.a(), tools.b()])", *flags, cwd=tmp_path) == [1, 2]


def test_many_calls_get_their_own_answers() -> None:
    code = "Promise.all(Array.from({length: 50}, (_, n) => tools.t({n})))"
    assert value_of(code, "--tool", "t=cat") == [{"n": n} for n in range(50)]


def test_a_timeout_kills_the_group_while_the_run_goes_on(tmp_path: Path) -> None:
    code = "await tools.hang().catch(() => console.log('caught')); await new Promise(r => setTimeout(r, 60000))"
    with start("run", "--limit", "tool_seconds=1s", "--tool", HANGS, "-e", code, cwd=tmp_path) as process:
        try:
            assert process.stdout
            assert process.stdout.readline() == b"caught\n"
            expect_killed(tmp_path)
        finally:
            process.terminate()


def test_an_error_kills_the_group(tmp_path: Path) -> None:
    fails = "fail=until [ -e pid ]; do sleep 0.01; done; false"
    code = "await Promise.all([tools.hang(), tools.fail()])"
    assert hutch("run", "--tool", HANGS, "--tool", fails, "-e", code, cwd=tmp_path).returncode == 1
    expect_killed(tmp_path)


def test_ctrl_c_kills_the_group(tmp_path: Path) -> None:
    with start("run", "--tool", HANGS, "-e", "await tools.hang()", cwd=tmp_path) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    expect_killed(tmp_path)
