"""--mount"""

from pathlib import Path

import pytest

from cli_support import hutch


@pytest.mark.parametrize(
    ("mode", "printed", "kept"),
    [("", "a\n", "a\n"), (":ro", "a\n", "a\n"), (":rw", "a\nb\n", "a\nb\n"), (":overlay", "a\nb\n", "a\n")],
)
def test_modes(tmp_path: Path, mode: str, printed: str, kept: str) -> None:
    (tmp_path / "at 10:30").mkdir()
    (tmp_path / "at 10:30/f").write_text("a\n")
    done = hutch("run", "--mount", f"at 10:30:/workspace{mode}", "-c", "echo b >> f; cat f", cwd=tmp_path)
    assert (done.stdout, (tmp_path / "at 10:30/f").read_text()) == (printed, kept)
    assert ("mounted read-only" in done.stderr) == (printed == "a\n")


def test_a_denial_names_its_rule_and_is_in_the_log(tmp_path: Path) -> None:
    (tmp_path / "policy").write_text("allow read /data/**\ndeny read /data/policy\n")
    flags = ["--mount", ".:/data", "--policy", "policy", "--state", "state"]
    done = hutch("run", *flags, "-c", "cat /data/policy", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "deny read /data/policy" in done.stderr
    assert "file read /data/policy: deny" in hutch("log", "state", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (".", "HOST:GUEST"),
        (".:data", "HOST:GUEST"),
        (".:/d:w", "HOST:GUEST"),
        (":/d", "HOST:GUEST"),
        ("no:/d", "No such file"),
    ],
)
def test_a_bad_mount_is_explained(tmp_path: Path, value: str, message: str) -> None:
    done = hutch("run", "--mount", value, "-c", "echo ran", cwd=tmp_path)
    assert done.returncode != 0
    assert done.stdout == ""
    assert message in done.stderr
