"""licenses.py OUT: gathers the licence texts of all that goes into hutch's binaries."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from deps import CACHE, ROOT, places

NAMES = re.compile(r"(licen[cs]e|copying|copyright|notice)", re.IGNORECASE)


def texts_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if NAMES.match(file.name) and file.is_file())


def source_folders(parts: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    for name, path in parts.items():
        if name.endswith("_DIR") and name != "WASMTIME_DIR":
            nearest = (folder for folder in (path, *path.parents) if CACHE in folder.parents and texts_in(folder))
            yield name.removesuffix("_DIR").lower(), next(nearest, path)
    for folder in parts["TZDATA_DIR"].parent.glob("*.dist-info/licenses/**/"):
        yield "tzdata", folder
    yield "zig", parts["ZIG"].parent
    for name in ("wasi", "musl"):
        yield name, parts["ZIG"].parent / "lib/libc" / name


def crate_folders() -> Iterator[tuple[str, Path]]:
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu"]
    said = subprocess.run(command, cwd=ROOT / "engine/runtime", stdout=subprocess.PIPE, check=True).stdout
    for package in json.loads(said)["packages"]:
        yield package["name"], Path(package["manifest_path"]).parent


def npm_folders(modules: Path) -> Iterator[tuple[str, Path]]:
    """All but the build's own tools, with what they depend on."""
    wanted = set(json.loads((ROOT / "package.json").read_text())["devDependencies"])
    wanted -= {"@eslint/js", "binaryen", "esbuild", "eslint", "globals"}
    seen: set[str] = set()
    while wanted - seen:
        name = min(wanted - seen)
        seen.add(name)
        if (modules / name).exists():
            wanted |= set(json.loads((modules / name / "package.json").read_text()).get("dependencies", ()))
            yield name, modules / name


def main() -> None:
    parts = places()
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, folder in (*source_folders(parts), *crate_folders(), *npm_folders(parts["NODE_MODULES"])):
        for file in texts_in(folder):
            holders[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    sections = (f"{'=' * 100}\n{', '.join(sorted(set(names)))}\n\n{text}\n\n" for text, names in holders.items())
    Path(sys.argv[1]).write_text("".join(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
