import pytest

from cli_support import hutch


def test_entries_share_one_shell() -> None:
    done = hutch("shell", stdin='x=1\nf() { echo "$x $1 $PWD"; }\ncd /tmp\nfalse\nf $?\n')
    assert (done.stdout, done.stderr, done.returncode) == ("1 1 /tmp\n", "", 0)


@pytest.mark.parametrize(
    "entry",
    [
        "if true\nthen\necho a\nfi",
        "f() {\necho a\n}; f",
        "echo 'a\n' | head -1",
        "echo $(\necho a\n)",
        "echo a |\ncat",
        "true &&\necho a",
        "echo \\\na",
        "cat <<E\na\nE",
        "[[ a &&\nb ]] && echo a",
        "x=(\na\n); echo $x",
        "case x in\nx) echo a;;\nesac",
    ],
)
def test_an_unfinished_entry_takes_more_lines_and_runs_once(entry: str) -> None:
    done = hutch("shell", stdin=f"echo once >> log; {entry}\ncat log\n")
    assert (done.stdout, done.stderr) == ("a\nonce\n", "")


def test_input_that_ends_in_an_entry_is_an_error() -> None:
    done = hutch("shell", stdin="echo a\nwhile true; do\n")
    assert (done.stdout, done.returncode) == ("a\n", 2)
    assert "unexpected end of file" in done.stderr


def test_an_error_is_told_once_and_the_prompt_goes_on() -> None:
    done = hutch("shell", stdin="fi\neval 'if'\necho after\n")
    assert done.stdout == "after\n"
    assert done.stderr.count("unexpected token `fi'") == done.stderr.count("unexpected end of file") == 1


def test_exit_leaves_with_its_status() -> None:
    done = hutch("shell", stdin="exit 3\necho no\n")
    assert (done.stdout, done.returncode) == ("", 3)
