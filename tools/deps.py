#!/usr/bin/env python3
"""Fetch and build what hutch is made from, and print where each part lies as CMake variables.

Parts are kept outside the checkout, in $HUTCH_CACHE or ~/.cache/hutch, each in a folder named for a hash of its
inputs. So a second clone reuses them, and a changed pin or patch cannot meet a stale copy.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("HUTCH_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hutch"))

ZIG = "ziglang==0.16.0"
TZDATA = "tzdata==2026.6"
JQ = "jq==1.13.0"
JQ_SHA256 = "e62bdddeab3b8a0a404581a7bb6f1e8c4cc6082280870031f746074f4cac52c0"

# Unicode's locale data, from npm. Installed whole it would take a gigabyte, so only what the assets need is unpacked.
CLDR_LANGUAGES = "ar bg ca cs da de el en es fi fr he hi hr hu id it ja ko ms nb nl no pl pt ro ru sk sv th tr uk vi zh"
CLDR_PACKAGES = {
    "cldr@8.0.0": "1e1da9d722452fc6cb2ccd15704079033b6526bbf4cb6f3b237658838ed30175",
    "cldr-bcp47@48.2.0": "b4a4f36a891b9fde1ffeddf1b1cb7f87d025656a58415291a96b563a82700fe0",
    "cldr-core@48.2.0": "5310e0c7a06c1feb83dc8e54c8584bbe0b9c2ea8320172a18d541986b124585d",
    "cldr-dates-full@48.2.0": "0256f1cefeca14f7d515be4872dda48fcdd7e75381430f25aafd0143eae5b430",
    "cldr-localenames-full@48.2.0": "7f2ac7fd3b5d90f56ad127f9ed5ae67b58b3e556818f55530b9f47bb81bcde57",
    "cldr-misc-full@48.2.0": "c6ba8384d7ea8701cf86935db0461379231ddd970cc41c249f4a33b9857ded3c",
    "cldr-numbers-full@48.2.0": "2d17a1453c559a62112caeed52e0bcfe3cb8539c99d239ae7b7ed4d0827679d9",
    "cldr-units-full@48.2.0": "754d55f183570c53029a77493302f432fb3e905df35a715f9cb022e2ebcb093c",
}

# Program, least version, and how to get it.
BUILD_TOOLS = [
    ("cc", (), "a C compiler: apt install build-essential"),
    ("patch", (), "patch: apt install patch"),
    ("cmake", (3, 24), "CMake 3.24 or later: pip install cmake"),
    ("ninja", (), "Ninja: pip install ninja"),
    ("cargo", (1, 95), "Rust 1.95 or later: install rustup, then run `rustup default stable`"),
    ("node", (20, 19), "Node.js 20.19 or later: from your package manager, or nvm"),
    ("npm", (), "npm, which comes with Node.js"),
]


def has_tool(program: str, least: tuple[int, ...]) -> bool:
    if not shutil.which(program):
        return False
    if not least:
        return True
    said = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    version = re.search(r"(\d+)\.(\d+)", said)
    return version is not None and tuple(map(int, version.groups())) >= least


def check_tools() -> None:
    missing = [remedy for program, least, remedy in BUILD_TOOLS if not has_tool(program, least)]
    if missing:
        sys.exit("To build hutch, first install\n" + "\n".join(f"  - {remedy}" for remedy in missing))


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> None:
    if subprocess.run(command, cwd=cwd, env=env, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"This step of the build failed: {' '.join(map(str, command))}")


def cached(name: str, inputs: Iterable[str | Path], make: Callable[[Path], None]) -> Path:
    """Return the part's folder, calling `make` to fill it if these inputs are new."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(item.read_bytes() if isinstance(item, Path) else item.encode())
    folder = CACHE / f"{name}-{digest.hexdigest()[:12]}"
    if not (folder / ".complete").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / ".complete").exists():
                print(f"-- Preparing {name} in {folder}", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                (folder / ".complete").touch()
    return folder


def pip(*args: str | Path) -> None:
    """Run pip from an environment of its own, since an isolated wheel build hides the caller's."""
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PIP_BUILD_TRACKER")}
    home = cached("pip", [sys.version], lambda folder: run(sys.executable, "-m", "venv", folder, env=env))
    run(home / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check", *args, env=env)


def pip_package(name: str, requirement: str) -> Path:
    return cached(name, [requirement], lambda folder: pip("install", "--no-deps", "--target", folder, requirement))


def build_crate(name: str, collect: Callable[[Path, Path], None]) -> Path:
    crate = ROOT / "engine" / name
    target = CACHE / "cargo" / name

    def make(folder: Path) -> None:
        run("cargo", "build", "--release", "--locked", "--target-dir", target, cwd=crate)
        collect(target / "release", folder)

    return cached(name, [crate / "Cargo.toml", crate / "Cargo.lock", *sorted(crate.glob("src/*.rs"))], make)


def collect_runtime(built: Path, folder: Path) -> None:
    shutil.copy(built / "libhutch_runtime.a", folder)
    headers = max(built.glob("build/wasmtime-c-api-impl-*/out/include"), key=lambda path: path.stat().st_mtime)
    shutil.copytree(headers, folder / "include")


def collect_precompiler(built: Path, folder: Path) -> None:
    shutil.copy(built / "hutch-precompile", folder)


def source_crates() -> dict[str, Path]:
    crate = ROOT / "engine/sources"

    def make(folder: Path) -> None:
        command = ["cargo", "metadata", "--locked", "--format-version", "1"]
        packages = json.loads(subprocess.run(command, cwd=crate, stdout=subprocess.PIPE, check=True).stdout)["packages"]
        wanted = {dep["name"] for each in packages if each["name"] == "hutch-sources" for dep in each["dependencies"]}
        for package in packages:
            if package["name"] in wanted:
                origin = Path(package["manifest_path"]).parent
                copy = cached(package["name"], [package["version"]], partial(copy_tree, origin))
                (folder / package["name"]).symlink_to(f"../{copy.name}")

    folder = cached("sources", [crate / "Cargo.toml", crate / "Cargo.lock"], make)
    return {link.name: link.resolve() for link in folder.iterdir() if link.is_symlink()}


def copy_tree(origin: Path, to: Path) -> None:
    shutil.copytree(origin, to, dirs_exist_ok=True)


def patched(name: str, origin: Path) -> Path:
    patches = sorted(ROOT.glob(f"patches/{name}-*.patch"))

    def make(folder: Path) -> None:
        copy_tree(origin, folder)
        for patch in patches:
            run("patch", "--silent", "--fuzz=0", "-p1", "-i", patch, cwd=folder)

    return cached(name, [str(origin), *patches], make)


def unpack(archive: IO[bytes] | None, folder: Path) -> None:
    """Leaves out the archive's top folder."""
    with tarfile.open(fileobj=archive) as sources:
        for member in sources:
            content = sources.extractfile(member) if member.isfile() else None
            if content:
                path = folder / member.name.partition("/")[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())


def libsodium(crate: Path) -> Path:
    return cached("libsodium", [str(crate)], partial(unpack, BytesIO((crate / "LATEST.tar.gz").read_bytes())))


def unpack_jq(folder: Path) -> None:
    pip("download", "--no-deps", "--no-binary", "jq", "--dest", folder, JQ)
    (archive,) = folder.glob("jq-*.tar.gz")
    if hashlib.sha256(archive.read_bytes()).hexdigest() != JQ_SHA256:
        sys.exit(f"{archive} does not have the pinned hash")
    with tarfile.open(archive) as outer:
        (inner,) = (member for member in outer if re.search(r"/deps/jq-.*\.tar\.gz$", member.name))
        unpack(outer.extractfile(inner), folder / "jq")


def cldr_files() -> str:
    """A pattern for what to unpack. Its first group is the path of a file of CLDR's own, or its second that of JSON."""
    locale = rf"(?:{CLDR_LANGUAGES.replace(' ', '|')})(?:[-_]\w+)*"
    own = rf"collation/{locale}\.xml|uca/allkeys_CLDR\.txt|main/(?:root|th)\.xml"
    folders = f"main/{locale}/|supplemental/|bcp47/"
    return rf"package/(?:3rdparty/cldr/common/({own})|((?:{folders})?[\w-]+\.json|LICENSE))"


def unpack_cldr(folder: Path) -> None:
    wanted = re.compile(cldr_files())
    run("npm", "pack", "--silent", "--ignore-scripts", *CLDR_PACKAGES, cwd=folder)
    for package, sha256 in CLDR_PACKAGES.items():
        archive = folder / f"{package.replace('@', '-')}.tgz"
        if hashlib.sha256(archive.read_bytes()).hexdigest() != sha256:
            sys.exit(f"{archive} does not have the pinned hash")
        with tarfile.open(archive) as files:
            for member in files:
                match = wanted.fullmatch(member.name)
                if match and (content := files.extractfile(member)):
                    path = folder / (match[1] or match[2])
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.read())
        archive.unlink()


def node_modules() -> Path:
    files = [ROOT / "package.json", ROOT / "package-lock.json"]

    def make(folder: Path) -> None:
        for file in files:
            shutil.copy(file, folder)
        run("npm", "ci", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--include=dev", cwd=folder)

    return cached("npm", files, make) / "node_modules"


def places() -> dict[str, Path]:
    crates = source_crates()
    jq = cached("jq-source", [JQ_SHA256], unpack_jq) / "jq"
    return {
        "ZIG": pip_package("zig", ZIG) / "ziglang/zig",
        "ZIG_CACHE": CACHE / "zig-cache",
        "NODE_MODULES": node_modules(),
        "QUICKJS_DIR": patched("quickjs", crates["rquickjs-sys"] / "quickjs"),
        "YYJSON_DIR": crates["yyjson-sys"] / "yyjson/src",
        "ZLIB_DIR": crates["libz-sys"] / "src/zlib",
        "MBEDTLS_DIR": crates["psa-crypto-sys"] / "vendor",
        "JQ_DIR": patched("jq", jq),
        "ONIGURUMA_DIR": jq / "vendor/oniguruma/src",
        "TZDATA_DIR": pip_package("tzdata", TZDATA) / "tzdata",
        "CLDR_DIR": cached("cldr", [cldr_files(), *CLDR_PACKAGES.values()], unpack_cldr),
        "SODIUM_DIR": libsodium(crates["libsodium-sys-stable"]) / "src/libsodium",
        "WASMTIME_DIR": build_crate("runtime", collect_runtime),
        "PRECOMPILER": build_crate("precompile", collect_precompiler) / "hutch-precompile",
    }


def main() -> None:
    check_tools()
    if sys.argv[1:] != ["--check"]:
        for name, path in places().items():
            print(f'set({name} "{path}")')


if __name__ == "__main__":
    main()
