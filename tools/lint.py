"""lint.py lint|format [FILE...]: checks or formats those files, or all that git knows or would add."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deps import ROOT, places

BIN = Path(sys.executable).parent
TYPED_PYTHON = ("python/", "bench/", "tools/", "examples/")
WASM_ONLY = re.compile(r"guest/kernel/wasm/|guest/js/engine/compile\.c|src/wasm/")
ENVIRONMENT_OF = {
    f"python/hutch/integrations/{module}.py": "crewai" if module == "crewai" else "agents"
    for module in (
        "anthropic",
        "autogen",
        "crewai",
        "langchain",
        "_langgraph",
        "openai",
        "openai_agents",
        "pydantic_ai",
    )
}
PART_OF_ANOTHER_PROJECT = re.compile(
    r"guest/(js/engine/(engine|numbers|regexp)\.c|vendor/)"
)  # each includes that project's source
QUICK_ANALYSIS = [f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow")]

Command = Sequence[str | Path]


def ending(files: list[str], *suffixes: str) -> list[str]:
    return [file for file in files if file.endswith(suffixes)]


def compile_commands() -> Path:
    """A folder with one way to compile each file. Given several, clang-tidy would check the file once for each."""
    commands = json.loads(Path("build/compile_commands.json").read_text())
    folder = Path("build/lint")
    folder.mkdir(exist_ok=True)
    first = {command["file"]: command for command in reversed(commands)}
    (folder / "compile_commands.json").write_text(json.dumps(list(first.values())))
    return folder


def tidy_commands(files: list[str]) -> Iterator[Command]:
    database, zig = compile_commands(), places()["ZIG"].parent
    for file in ending(files, ".c"):
        tidy: Command = [BIN / "clang-tidy", "--quiet", *QUICK_ANALYSIS, file]
        if WASM_ONLY.match(file):
            libc = zig / "lib/libc/include"
            headers = (libc / "wasm-wasi-musl", libc / "generic-musl", places()["QUICKJS_DIR"])
            yield [
                *tidy,
                "--",
                "--target=wasm32-wasi",
                "-nostdlibinc",
                "-Iguest",
                "-Isrc",
                "-Iinclude",
                "-DGUEST_STACK_BYTES=(5 << 20)",
                "-DGUEST_INITIAL_BYTES=(8 << 20)",
                *(f"-idirafter{path}" for path in headers),
            ]
        elif not PART_OF_ANOTHER_PROJECT.match(file):
            yield [
                *tidy,
                "-p",
                database,
                "--extra-arg=-Wno-unknown-warning-option",
            ]


def nearest_project(file: str) -> Path:
    return next(folder for folder in Path(file).parents if (folder / "tsconfig.json").exists())


def mypy_commands(files: list[str]) -> Iterator[Command]:
    """An integration is checked in the environment that has its framework."""
    if plain := [file for file in files if file not in ENVIRONMENT_OF]:
        yield [BIN / "mypy", *plain]
    for name in sorted({ENVIRONMENT_OF[file] for file in files if file in ENVIRONMENT_OF}):
        finder = [sys.executable, "tests/integrations/environments.py", "path", name]
        python = subprocess.run(finder, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        own = [file for file in files if ENVIRONMENT_OF.get(file) == name]
        yield [BIN / "mypy", f"--python-executable={python}", f"--cache-dir=.mypy_cache/{name}", *own]


def lint_commands(files: list[str]) -> Iterator[Command]:
    yield from mypy_commands([file for file in ending(files, ".py") if file.startswith(TYPED_PYTHON)])
    package = [file for file in ending(files, ".js", ".mjs", ".ts") if file.startswith("js/")]
    if package:
        yield ["js/node_modules/.bin/eslint", "--max-warnings=0", *package]
    for project in {nearest_project(file) for file in ending(package, ".ts")}:
        yield ["js/node_modules/.bin/tsc", "--noEmit", "--project", project]
    if scripts := [file for file in ending(files, ".js", ".mjs") if file not in package]:
        yield ["node", Path(os.environ["HUTCH_NODE_MODULES"], "eslint/bin/eslint.js"), "--max-warnings=0", *scripts]
    if python := ending(files, ".py", ".pyi"):
        yield [BIN / "ruff", "check", "--quiet", "--output-format=concise", *python]
        yield [BIN / "ruff", "format", "--check", "--quiet", *python]
    if c := ending(files, ".c", ".h"):
        yield [BIN / "clang-format", "--dry-run", "--Werror", *c]
    yield from tidy_commands(files)


def format_commands(files: list[str]) -> Iterator[Command]:
    if python := ending(files, ".py", ".pyi"):
        subprocess.run([BIN / "ruff", "check", "--quiet", "--select=I", "--fix", *python], check=False)
        yield [BIN / "ruff", "format", "--quiet", *python]
    if c := ending(files, ".c", ".h"):
        yield [BIN / "clang-format", "-i", *c]


def passes(command: Command) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        print(done.stdout, flush=True)
    return done.returncode == 0


def main() -> int:
    os.chdir(ROOT)
    os.environ["HUTCH_NODE_MODULES"] = str(places()["NODE_MODULES"])
    verb, *files = sys.argv[1:]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    files = files or subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    files = [file for file in files if Path(file).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, (lint_commands if verb == "lint" else format_commands)(files)))
    print(f"{verb}: {len(files)} files, {results.count(False)} checks failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
