"""`python -m hutch.amla.cli`, in place of `amla-precompile`. hutch ships compiled, so this only says where."""

import argparse
import sys
from pathlib import Path

from .runtime.wasm import default_wasm_path, get_cache_dir, precompile_module


def precompile_main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hutch.amla.cli", description="Say where the compiled guest is.")
    parser.add_argument("-v", "--verbose", action="store_true", help="also name the source and the cache")
    parser.add_argument("--wasm-path", type=Path, help="must exist, and is otherwise ignored")
    options = parser.parse_args()
    try:
        if options.verbose:
            print(f"WASM source: {options.wasm_path or default_wasm_path()}\nCache directory: {get_cache_dir()}")
        print(f"Already precompiled: {precompile_module(options.wasm_path)}")
    except OSError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 1
    return 0


main = precompile_main

if __name__ == "__main__":
    sys.exit(main())
