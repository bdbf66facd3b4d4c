"""Fits out a hutch sandbox with what amla's scripts expect, and writes the scripts that run in it."""

from __future__ import annotations

import functools
import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from ... import Effect, Limits, Sandbox, Tool
from .._names import call_id, js_name
from ..tools import ToolDefinition
from ._bridge import Bridge
from ._guides import guides

_HOME = "/opt/amla"
_NODE = "/usr/bin/node"
_GLOBALS = f"{_HOME}/globals.js"
# These come first on the PATH, so that `xargs tool` and scripts find them too.
_COMMANDS = {
    f"{_HOME}/bin/node": f'#!/bin/bash\nexec {_NODE} -r {_GLOBALS} "$@"\n',
    f"{_HOME}/bin/tool": f"""#!{_NODE}
const reply = tools.amla({{ argv: process.argv.slice(2) }});
reply.catch((error) => ({{ error: error.message }})).then(({{ text, error }}) => {{
  if (error === undefined) return process.stdout.write(text);
  process.stderr.write(`tool: ${{error}}\\n`);
  process.exitCode = 1;
}});
""",
}
_WRITABLE = ("/workspace/", "/tmp/", "/dev/")
_SET_UP = f"chmod 555 {_HOME}/bin/*"
# Each command sets it, since a hard stop resets the shell's variables.
_PATH = f"PATH={_HOME}/bin:$PATH"

# It takes the program on standard input. Each `node` has a realm of its own, so no variable outlives it.
RUN_JAVASCRIPT = f"""{_PATH} {_NODE} -e 'await require("{_GLOBALS}").runInput()'"""


def in_fresh_shell(command: str) -> str:
    return f"{_PATH} bash -c -- {shlex.quote(command)}"


@functools.cache
def _globals_source() -> str:
    return Path(__file__).with_name("globals.js").read_text(encoding="utf-8")


def open_sandbox(bridge: Bridge, tools: Sequence[ToolDefinition], limits: Limits) -> Sandbox:
    table = {js_name(tool.name): {"id": call_id(tool.name), "description": tool.description} for tool in tools}
    writable = ["/"]  # until it is set up

    def on_effect(effect: Effect) -> None:
        if effect.kind == "call":
            bridge.on_call(effect)
        elif effect.kind in ("write", "remove", "rename"):
            paths = (effect.path, getattr(effect, "to", effect.path))
            if not all(f"{path}/".startswith(tuple(writable)) for path in paths):
                effect.deny("only /workspace and /tmp can be changed")

    box = Sandbox(
        [Tool(bridge.finish, "amla", "Internal: use listTools().", {"type": "object"})],
        on_effect=on_effect,
        limits=limits,
        files={_GLOBALS: _globals_source(), f"{_HOME}/tools.json": json.dumps(table), **_COMMANDS, **guides(tools)},
    )
    box.run(_SET_UP, "sh")
    writable[:] = _WRITABLE
    return box
