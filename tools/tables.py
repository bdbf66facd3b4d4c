"""tables.py OUT SOURCE...: writes the sorted tables of the descriptors that the guest's sources define."""

import re
import sys
from pathlib import Path

# For each type of descriptor: the prefix of its variables, its header and its table.
KINDS = {
    "binding": ("binding_", "js/binding.h", "all_bindings"),
    "command": ("cmd_", "commands/lib/command.h", "all_commands"),
}


def table(kind: str, sources: list[str]) -> str:
    prefix, header, name = KINDS[kind]
    pattern = re.compile(rf'^const {kind} ({prefix}\w+) = (?:\{{|\w+\()\s*(?:\.name = )?"([^"]+)"', re.MULTILINE)
    found = sorted((title, variable) for source in sources for variable, title in pattern.findall(source))
    if not found:
        return ""
    declarations = "".join(f"extern const {kind} {variable};\n" for _, variable in found)
    entries = "".join(f"    &{variable},\n" for _, variable in found)
    return (
        f'#include "{header}"\n{declarations}const {kind} *const {name}[] = {{\n{entries}}};\n'
        f"const size_t {name}_count = {len(found)};\n"
    )


def main() -> None:
    out, *files = map(Path, sys.argv[1:])
    sources = [file.read_text(encoding="utf-8") for file in files]
    text = "".join(table(kind, sources) for kind in KINDS)
    if not out.exists() or out.read_text() != text:
        out.write_text(text)


if __name__ == "__main__":
    main()
