"""lang="sh": what outlives a run, how runs are stopped, and the notes that a script cannot hide."""

import asyncio
from collections.abc import Iterator

import pytest

from hutch import Limits, Sandbox
from support import PATIENCE, error_of, value_of


@pytest.fixture
def box() -> Iterator[Sandbox]:
    with Sandbox(limits=Limits(cpu_seconds=PATIENCE)) as opened:
        yield opened


def output(box: Sandbox, code: str) -> str:
    result = box.run(code, lang="sh")
    assert result.status == "ok", str(result)
    return result.stdout


def test_a_result_has_both_streams_and_the_status(box: Sandbox) -> None:
    result = box.run("read x; echo $x; echo err >&2; exit 3", lang="sh", stdin="in\n")
    assert (result.status, result.stdout, result.stderr, result.exit_code) == ("error", "in\n", "err\n", 3)


def test_variables_functions_and_the_folder_outlive_a_run(box: Sandbox) -> None:
    output(box, "x=1; declare -A m=([k]=v); export e=2; f() { echo f; }; mkdir d; cd d; shopt -s nullglob; umask 077")
    assert output(box, "echo $x ${m[k]} $(printenv e) $(f) $PWD $(pwd -P) *.none $(umask)") == (
        "1 v 2 f /workspace/d /workspace/d 0077\n"
    )


@pytest.mark.parametrize("ending", ["exit 1", "set -e; false", "set -u; echo $none", "exec true", "kill $$", "\nfi"])
def test_they_outlive_any_ending(box: Sandbox, ending: str) -> None:
    box.run(f"x=1; {ending}", lang="sh")
    assert output(box, "echo $x") == "1\n"


def test_options_traps_descriptors_and_arguments_do_not(box: Sandbox) -> None:
    output(box, "set -euo pipefail; set -- a; IFS=,; trap 'echo bye' EXIT; exec > file")
    assert output(box, "false; x='a b'; printf '<%s>' $x $# $none") == "<a><b><0>"


def test_a_folder_that_is_gone_is_noted(box: Sandbox) -> None:
    output(box, "mkdir d; cd d; rmdir ../d")
    result = box.run("pwd", lang="sh")
    assert result.stdout == "/workspace\n"
    assert "/workspace/d" in result.notes[0]


def test_sandboxes_share_nothing(box: Sandbox) -> None:
    output(box, "x=1")
    with Sandbox() as other:
        assert output(other, "echo ${x-unset}") == "unset\n"


def test_javascript_sees_the_same_files(box: Sandbox) -> None:
    output(box, "echo 1 > f")
    assert value_of(box.run("require('fs').readFileSync('f', 'utf8')")) == "1\n"


def test_the_environment_is_the_applications(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOST_ONLY", "secret")
    with Sandbox(env={"REGION": "eu"}) as box:
        assert output(box, "echo $REGION ${HOST_ONLY-unset}") == "eu unset\n"


@pytest.mark.parametrize(
    "endless",
    [
        "while :; do :; done",
        "for ((;;)); do y=$(echo a); done",
        "yes | cat > /dev/null",
        "while :; do :; done & wait",
        "trap 'echo no' EXIT; bash -c 'until false; do :; done'",
    ],
)
def test_a_stop_keeps_variables_and_drops_locals(endless: str) -> None:
    with Sandbox(limits=Limits(cpu_seconds=0.1)) as box:
        result = box.run(f"x=outer; cd /tmp; f() {{ local x=inner; {endless}; }}; t=1 f", lang="sh")
        assert "cpu_seconds" in error_of(result, "limit")
        assert (result.stdout, result.notes) == ("", [])
        assert output(box, "echo $x ${t-unset} $PWD $(type -t f)") == "outer unset /tmp function\n"


def test_sleeping_counts_for_wall_time() -> None:
    with Sandbox(limits=Limits(wall_seconds=0.1)) as box:
        assert "wall_seconds" in error_of(box.run("x=1; sleep 100", lang="sh"), "limit")
        assert output(box, "echo $x") == "1\n"


@pytest.mark.parametrize(
    ("bomb", "bound"),
    [
        ("f() { f | f & }; f", "256 processes"),
        ("f() { echo $(f); }; f", "256 processes"),
        ("echo 'bash s' > s; bash s", "256 processes"),
        ("f() { f; }; f", "stack"),
        ("f() { cat < /dev/null; eval f; }; f", "stack"),
        ("echo '. ./s' > s; . ./s", "stack"),
        ("p='${p@P}'; echo ${p@P}", "stack"),
        ("eval \"$(printf '{ %.0s' {1..100000})\"", "nest"),
        ("echo $(( $(printf '(%.0s' {1..100000}) ))", "stack"),
        ("[ $(printf '( %.0s' {1..100000}) a ]", "stack"),
        ("echo {1..999}{1..999}{1..999}", "brace expansion"),
    ],
)
def test_a_bomb_ends_at_a_limit_and_the_shell_goes_on(box: Sandbox, bomb: str, bound: str) -> None:
    assert bound in error_of(box.run(f"kept=1; {{ {bomb}; }} 2> /dev/null", lang="sh"), "limit")
    assert output(box, "echo $kept") == "1\n"


def test_full_memory_resets_variables_and_keeps_files() -> None:
    with Sandbox(limits=Limits(memory_mb=32)) as box:
        result = box.run("echo 1 > f; x=a; while :; do x=$x$x; done", lang="sh")
        assert "memory_mb" in error_of(result, "limit")
        assert output(box, "echo ${x-unset} $(< f)") == "unset 1\n"


def test_loops_and_pipelines_need_little_memory() -> None:
    with Sandbox(limits=Limits(memory_mb=32)) as box:
        assert output(box, "head -c 100000000 /dev/zero | cat | wc -c") == "100000000\n"
        loop = "for ((i = 0; i < 20000; i++)); do eval 'f() { local a=($i); }'; f; x=$(f; echo $i | cat); done"
        assert output(box, f"{loop}; echo $x") == "19999\n"


def test_tool_calls_in_background_jobs_overlap() -> None:
    arrived = asyncio.Barrier(3)

    async def meet() -> int:
        await asyncio.wait_for(arrived.wait(), PATIENCE)
        return 1

    with Sandbox({"meet": meet}) as box:
        assert output(box, "for i in 1 2 3; do tool meet & done; wait") == "1\n1\n1\n"


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("python3.12 -c 1", "JavaScript"),
        ("/usr/bin/python3 x.py", "JavaScript"),
        ("printf '#!/usr/bin/env python3' > s; chmod +x s; ./s", "JavaScript"),
        ("git status", "diff"),
        ("echo x | xargs wget", "tool --list"),
        ("frobnicate", "compgen -c"),
    ],
)
def test_a_missing_command_leaves_a_hint(box: Sandbox, code: str, hint: str) -> None:
    result = box.run(f"{{ {code}; }} 2> /dev/null; echo $?", lang="sh")
    assert result.stdout == "127\n"
    assert [hint in note for note in result.notes] == [True]


def test_asking_whether_a_command_exists_leaves_none(box: Sandbox) -> None:
    assert box.run("command -v python3 || which python3 || type python3", lang="sh").notes == []


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("set -k", "-k"),
        ("shopt -s compat31", "compat31"),
        ("ulimit -t 1", "-t 1"),
        ("history", "history"),
        ("kill -STOP $$", "STOP"),
        ("echo > /dev/tcp/name/1", "/dev/tcp"),
        ("bash -r -c :", "-r"),
        ("echo ${ date; }", "bash 5.3"),
        ("timeout --frob 1 true", "--frob"),
    ],
)
def test_what_is_lacking_fails_and_is_noted(box: Sandbox, code: str, named: str) -> None:
    result = box.run(f"( {code} ) 2> /dev/null || echo failed", lang="sh")
    assert result.stdout == "failed\n"
    assert [named in note for note in result.notes] == [True]


@pytest.mark.parametrize("code", ["if true; then", "echo 'a", "cat <<E\n  text\n  E"])
def test_unfinished_code_is_the_runs_error(box: Sandbox, code: str) -> None:
    result = box.run(f"echo first\n{code}", lang="sh")
    assert "unexpected end of file" in error_of(result)
    assert (result.stdout, result.exit_code) == ("first\n", 2)


def test_line_ends_from_windows_are_noted(box: Sandbox) -> None:
    assert "CR LF" in box.run("echo a\r\necho b\r\n", lang="sh").notes[0]
