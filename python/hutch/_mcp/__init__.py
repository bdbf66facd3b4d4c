"""The `hutch-mcp` command, and the client behind `hutch.integrations.mcp`. docs/mcp.md is the manual."""

import sys

from .._native import Error

_CANNOT_WORK = 2


def main() -> int:
    from . import flags

    try:
        given = flags.parse(sys.argv[1:])
        try:
            from . import command
        except ImportError as missing:
            raise Error(f'{missing}. Install hutch with its mcp extra: pip install ".[mcp]" in its source') from None
        return command.serve(given)
    except Error as problem:
        print(f"hutch-mcp: {problem}", file=sys.stderr)
        return _CANNOT_WORK
    except KeyboardInterrupt:
        return 130
