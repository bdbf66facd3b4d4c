"""What the model is told."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from inspect import Parameter
from typing import Any, TypeAlias

from ._names import MCP
from .capabilities import ToolCallCap
from .tools.conversion import NO_DESCRIPTION, first_line, parameters_of

Functions: TypeAlias = Sequence[Callable[..., Any]]

DEFAULT_MAX_CALLS = 100

JAVASCRIPT = """\
The code, in ES2020 or later, is the body of an async function, so async/await works at the top level.
- A function takes one object: `const data = await toolName({param: "value"});`
- You see only what you print with console.log(), or return.
- Batch the whole job in one script, with loops or Promise.all, and print only what you need.
- Variables end with the script. Use the virtual filesystem for what must last.
- Virtual filesystem, under /workspace and /tmp: \
`await fs.writeFile("/workspace/data.json", JSON.stringify(data));`, `await fs.readFile(path)`.
- `require` has Node's modules. There is no network."""

SHELL = """\
The shell is bash, with pipes and the usual utilities: grep, jq, sed, awk, tr, head, tail, sort, uniq, wc, cut, cat, ls.
- It has the same files as JavaScript: `cat /workspace/data.json | jq '.total'`
- `tool NAME --param value` calls a function, and prints its result as JSON."""

BOTH = f"""\
Execute code in a secure sandbox.

JAVASCRIPT: with language="javascript" it runs JavaScript. {JAVASCRIPT}

SHELL: with language="shell" it runs shell commands. {SHELL}
"""

ONE_TOOL = f"""\
## Sandbox Tool Usage

The `sandbox` tool runs `code` in a `language`, which is "javascript" or "shell". Both arguments are required.

### JavaScript Mode (language="javascript")
{JAVASCRIPT}

### Shell Mode (language="shell")
{SHELL}"""

TWO_TOOLS = f"""\
## Code Execution Tools

### sandbox_js - JavaScript Execution
{JAVASCRIPT}

### sandbox_shell - Shell Command Execution
{SHELL}

### When to Use Which Tool
Use `sandbox_js` to call functions and for logic, and `sandbox_shell` to search and reshape files."""

CODEACT = f"""\
Act by writing JavaScript in a fenced block. It runs in a sandbox, and you are shown its output.

{JAVASCRIPT.replace("{", "{{").replace("}", "}}")}
- `const {{{{ stdout }}}} = await shell("jq length /workspace/data.json");` runs bash.
- Shell utilities include grep, jq, sed, awk and sort.

{{tool_descriptions}}

## Examples

```javascript
const orders = await list_orders({{{{ status: "open" }}}});
await fs.writeFile("/workspace/orders.json", JSON.stringify(orders));
console.log(orders.filter((order) => order.total > 100).length);
```

When you know the answer, give it with no code.
"""


def _typed(parameter: Parameter) -> str:
    annotation = parameter.annotation
    return (
        f"{parameter.name}: {'any' if annotation is parameter.empty else getattr(annotation, '__name__', annotation)}"
    )


def descriptions(tools: Functions) -> str:
    if not tools:
        return "No custom tools available. Scripts have JavaScript and shell commands."
    sections = ["Available functions in the sandbox:\n"]
    for func in tools:
        listed = (
            _typed(each) + ("" if each.default is each.empty else f" = {each.default!r}")
            for each in parameters_of(func)
        )
        sections.append(f"### {func.__name__}({', '.join(listed)})\n{inspect.getdoc(func) or NO_DESCRIPTION}\n")
    return "\n".join(sections)


def function_lines(tools: Functions) -> list[str]:
    return [
        f"- `{func.__name__}({{{', '.join(map(_typed, parameters_of(func)))}}})` - "
        + (first_line(func.__doc__) or NO_DESCRIPTION)
        for func in tools
    ]


def limit_lines(capabilities: Iterable[ToolCallCap]) -> list[str]:
    lines = []
    for capability in capabilities:
        name = capability.method_pattern.removeprefix(MCP)
        if 0 < (capability.max_calls or 0) < DEFAULT_MAX_CALLS:
            lines.append(f"  - {name}: max {capability.max_calls} calls")
        if capability.constraints:
            lines.append(f"  - {name}: has parameter constraints")
    return lines


def with_sections(text: str, sections: dict[str, list[str]]) -> str:
    """A section with no lines is left out."""
    return "\n\n".join([text.rstrip(), *("\n".join([title, *lines]) for title, lines in sections.items() if lines)])
