"""hutch as its users get it, tried outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
USE = "import hutch; print(hutch.Sandbox({'f': lambda: 20}).run('await f() + 22').value, hutch.__file__)"


def run(*command, cwd, env=None):
    env = {name: value for name, value in os.environ.items() if name != "PIP_NO_CACHE_DIR"} if env is None else env
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def check_pip_install(folder, *arguments):
    home = folder / "env"
    venv.create(home)
    run(sys.executable, "-m", "pip", "--python", home / "bin/python", "install", *arguments, cwd=folder)
    value, file = run(home / "bin/python", "-I", "-c", USE, cwd=folder).split()
    assert value == "42"
    assert home in Path(file).parents
    assert run(home / "bin/hutch", "run", "-c", "seq 42 | tail -1", cwd=folder) == "42\n"
    without_extra = subprocess.run([home / "bin/hutch-mcp"], input="", capture_output=True, text=True, check=False)
    assert without_extra.returncode == 2
    assert "[mcp]" in without_extra.stderr


def test_a_git_url_and_the_wheel_that_it_makes(tmp_path):
    """pip keeps the wheel that it builds from a commit, so one build serves both."""
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    for name in ("from-git", "from-wheel"):
        (tmp_path / name).mkdir()
    check_pip_install(
        tmp_path / "from-git", "--cache-dir", tmp_path / "cache", f"hutch @ git+file://localhost{ROOT}@{commit}"
    )
    (wheel,) = tmp_path.glob("cache/**/hutch-*-cp310-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (licences,) = (name for name in archive.namelist() if name.endswith("THIRD-PARTY-LICENSES.txt"))
        assert b"Fabrice Bellard" in archive.read(licences)
        (metadata,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        assert all(b"extra ==" in line for line in re.findall(rb"Requires-Dist.*", archive.read(metadata)))
    check_pip_install(tmp_path / "from-wheel", wheel)


def test_the_sdist_holds_the_whole_project(tmp_path):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    (sdist,) = tmp_path.glob("hutch-*.tar.gz")
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    assert held >= set(run("git", "ls-files", cwd=ROOT).splitlines())


def test_cmake_install_and_the_c_example(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "usr", cwd=tmp_path)
    (package,) = tmp_path.rglob("hutch.pc")
    library = package.parents[1]
    flags = run("pkg-config", "--cflags", "--libs", package, cwd=tmp_path).split()
    run("cc", "-Wall", "-Werror", ROOT / "examples/embed.c", *flags, "-o", "embed", cwd=tmp_path)
    printed = run("./embed", cwd=tmp_path, env={"LD_LIBRARY_PATH": str(library)})
    assert printed.startswith('stock.count {"item":"bolt"}\n')
    assert '{"bolts":42,"gold":"denied"}' in printed
    assert run(tmp_path / "usr/bin/hutch", "run", "-e", "6 * 7", cwd=tmp_path) == "42\n"


def test_the_command_is_one_small_file(tmp_path):
    copy = Path(shutil.copy(BUILD / "hutch", tmp_path))
    assert copy.stat().st_size < 13_000_000
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", copy, cwd=tmp_path))
    assert needed
    assert all(re.match(r"lib(c|m|dl|pthread)\.so|ld-linux", name) for name in needed)
    assert run(copy, "run", "-e", "6 * 7", cwd=tmp_path, env={}) == "42\n"


def exports(path):
    return set(run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path, cwd=ROOT).split())


def test_only_the_public_symbols_are_exported():
    declared = re.findall(r"^HUTCH_API [^(]*?(\w+)\(", (ROOT / "include/hutch.h").read_text(), re.MULTILINE)
    assert exports(BUILD / "libhutch.so") == set(declared)
    assert exports(BUILD / "_native.abi3.so") == {"PyInit__native"}


@pytest.mark.parametrize(("absent", "remedy"), [("cargo", "rustup"), ("node", "Node.js 20"), ("ninja", "pip install")])
def test_a_missing_build_tool_gets_one_message(absent, remedy, tmp_path):
    for name in {"cc", "patch", "cmake", "ninja", "cargo", "node", "npm"} - {absent}:
        (tmp_path / name).symlink_to(shutil.which(name))
    command = [sys.executable, ROOT / "tools/deps.py", "--check"]
    done = subprocess.run(
        command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert done.stderr.startswith("To build hutch, first install\n")
    assert remedy in done.stderr
