"""An MCP server that does what real ones do on a bad day. It has no SDK, so it starts at once.

With the argument `early` it exits on a method that it does not know; `endless` pages for ever; `mute` says nothing.
"""

import json
import os
import sys
import time

ANYTHING = {"type": "object", "additionalProperties": True}
TOOLS = [
    *(
        {"name": name, "inputSchema": ANYTHING}
        for name in ("reply", "echo", "pid", "die", "ignore", "freeze", "refuse")
    ),
    {"name": "getenv", "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}}},
    {"name": "repo/list issues", "inputSchema": ANYTHING},
    {"name": "a b", "inputSchema": ANYTHING},
    {"name": "a_b", "inputSchema": ANYTHING},
    {"name": "x" * 300, "inputSchema": ANYTHING},
    {"name": "remote_ref", "inputSchema": {"type": "object", "properties": {"a": {"$ref": "other.json"}}}},
    {
        "name": "typed",
        "description": "Has types.",
        "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
        "outputSchema": {"type": "object", "properties": {"doubled": {"type": "integer"}}, "required": ["doubled"]},
    },
]


def text(value):
    return {"result": {"content": [{"type": "text", "text": json.dumps(value)}]}}


def call(name, args):
    if "log" in args:
        with open(args["log"], "a") as log:
            log.write(f"{name}\n")
    match name:
        case "reply":
            return {"result": {"content": [], **args}}
        case "echo":
            return text(args)
        case "pid":
            return text(os.getpid())
        case "getenv":
            return text(os.environ.get(args["name"]))
        case "typed":
            return {"result": {"content": [], "structuredContent": {"doubled": 2 * args["n"]}}}
        case "refuse":
            return {"error": {"code": -32000, "message": "not today"}}
        case "die":
            os._exit(3)
        case "freeze":
            return time.sleep(600)
        case "ignore":
            return None
    return text(name)


def answer(method, params):
    if method == "initialize":
        us = {"name": "odd", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": us}}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        more = {"nextCursor": str(start + 3)} if start + 3 < len(TOOLS) else {}
        return {
            "result": {"tools": TOOLS[start : start + 3], **({"nextCursor": "3"} if "endless" in sys.argv else more)}
        }
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}))
    if "early" in sys.argv:
        sys.exit(1)
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request and "mute" not in sys.argv and (reply := answer(request["method"], request.get("params", {}))):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
