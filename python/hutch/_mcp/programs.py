"""Host programs as tools, as `hutch run --tool` has them."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
from asyncio.subprocess import PIPE

from .. import Tool
from .._encoding import Raw
from .._native import encode
from .text import not_json

_ERROR_BYTES = 4096
_PIECE = 1 << 16


class ProgramError(Exception):
    """What the script is told."""


def program_tool(command: str, most_bytes: int) -> Tool:
    async def call(**args: object) -> object:
        process = await asyncio.create_subprocess_shell(
            command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        try:
            process.stdin.write(encode(args, "args") + b"\n")
            process.stdin.close()
            output, errors = await asyncio.gather(_whole(process.stdout, most_bytes), _end(process.stderr))
            status = await process.wait()
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        if status:
            ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
            raise ProgramError(f"the program {ending}: {errors}".removesuffix(": "))
        return _value(output)

    return Tool(call)


async def _whole(stream: asyncio.StreamReader, most_bytes: int) -> bytes:
    data = bytearray()
    while piece := await stream.read(_PIECE):
        data += piece
        if len(data) > most_bytes:
            raise ProgramError(f"the program printed more than value_mb allows, which is {most_bytes} bytes")
    return bytes(data)


async def _end(stream: asyncio.StreamReader) -> str:
    data = b""
    while piece := await stream.read(_PIECE):
        data = (data + piece)[-_ERROR_BYTES:]
    return data.decode(errors="replace").strip()


def _value(output: bytes) -> object:
    try:
        text = output.decode("utf-8-sig")
    except UnicodeDecodeError:
        return output
    try:
        json.loads(text, parse_constant=not_json)
    except ValueError:
        return text.removesuffix("\n") if text.count("\n") == 1 else text
    return Raw(text)
