"""Node's modules in a sandbox that lasts for many runs, with tools. tests/cases/node/ compares programs with Node."""

import pytest

from hutch import Limits, Sandbox
from support import error_of, value_of


def counter() -> tuple[Sandbox, list[int]]:
    seen: list[int] = []

    def double(n: int) -> int:
        seen.append(n)
        return n * 2

    return Sandbox({"double": double}), seen


@pytest.mark.parametrize(
    "code",
    [
        "import path from 'path'\npath.join('a', 'b')",
        'import * as p from "node:path"; p.join("a", "b")',
        "import p, {\n  join as j, // why not\n  sep,\n} from 'path';\nj('a', 'b')",
        "import p, * as all from 'path'; import 'fs'; import {} from 'os'; all.default.join('a', 'b')",
        "import { 'join' as from } from 'path'\nfrom('a', 'b')",
        "const text = `\nimport x from 'y'\n`; /* export default 1 */ require('path').join('a', 'b')",
        "export const a = 'a'; export function f() { return a + '/b' }\nexport { f as g };\nf()",
        "export * from 'path'; export { join } from 'path'; 'a/b'",
        "export default 'a/b'",
        "export default async function () { return 'a/b' }",
        "import { join } from 'path';\nexport default async function main() { return f() }\nfunction f() { return join('a', 'b') }",
        "const main = async () => 'a/b';\nexport default main;",
        "export default async (): Promise<string> => 'a/b'",
        "```ts\nimport { join } from 'path';\nconst s: string = join('a', 'b');\nreturn s\n```",
        "async (): Promise<string> => 'a/b'",
        "if (require.main === module) 'a/b'",
        "if (import.meta.url === `file://${process.argv[1]}` && import.meta.dirname === __dirname) 'a/b'",
    ],
)
def test_module_syntax_in_a_script(box: Sandbox, code: str) -> None:
    assert value_of(box.run(code)) == "a/b"


@pytest.mark.parametrize(
    "code",
    [
        "export default async function main() { await tools.double({n: 1}) }\nawait main()",
        "async function main() { await tools.double({n: 1}) }\nmain();\nexport default main",
        "export default async function main() { await tools.double({n: 1}) }",
    ],
)
def test_a_default_export_runs_once(code: str) -> None:
    box, seen = counter()
    value_of(box.run(code))
    assert seen == [1]


def test_imports_and_exports_outlive_a_run(box: Sandbox) -> None:
    for _ in range(2):
        value_of(
            box.run("import { sep } from 'path'; export class K {}; export let n = 1; export default function f() {}")
        )
    assert value_of(box.run("[sep, K.name, n, f.name]")) == ["/", "K", 1, "f"]


def test_a_script_may_end_by_exporting_functions(box: Sandbox) -> None:
    assert value_of(box.run("function f() { return 1 }\nmodule.exports = { f };")) is None
    assert value_of(box.run("module.exports = { f }; module.exports.f()")) == 1


def test_lines_keep_their_numbers(box: Sandbox) -> None:
    assert "line 4: null.x" in error_of(box.run("import {\n  join,\n} from 'path';\nnull.x"))
    box.files.write("/workspace/lib.js", "\nexports.f = () => null.x")
    assert "line 2 of /workspace/lib.js: exports.f" in error_of(box.run("require('./lib').f()"))


def test_an_import_of_a_missing_name_fails(box: Sandbox) -> None:
    assert "export named 'jion'" in error_of(box.run("import { jion } from 'path'"))


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("require('axios')", "fetch()"),
        ("import _ from 'lodash/fp'", "Object.groupBy"),
        ("await import('csv-parser')", "csv-parse/sync"),
        ("require('node:https')", "fetch()"),
        ("require('something-else')", "cannot install packages"),
        ("fs.readFileSync('a')", "require('node:fs')"),
    ],
)
def test_what_is_missing_says_what_to_use(box: Sandbox, code: str, advice: str) -> None:
    assert advice in str(box.run(code))


def test_a_script_cannot_require_the_library(box: Sandbox) -> None:
    for name in ("boot", "node:../boot", "../boot", "fs/contents", "packages/papaparse", "node:"):
        assert box.run(f"require({name!r})").status == "error"


def test_each_run_loads_files_afresh(box: Sandbox) -> None:
    for n in (1, 2):
        box.files.write("/workspace/a.cjs", f"module.exports = {n}")
        box.files.write("/workspace/b.mjs", f"export const n = {n}; export const f = () => import.meta.filename")
        assert value_of(box.run(f"const b{n} = await import('./b.mjs'); [require('./a.cjs'), b{n}.n]")) == [n, n]
    assert value_of(box.run("[b1.n, b1.f()]")) == [1, "/workspace/b.mjs"]


def test_a_module_that_was_stopped_does_no_harm() -> None:
    box = Sandbox(limits=Limits(cpu_seconds=0.2))
    box.files.write("/workspace/spin.mjs", "for (;;);")
    box.files.write("/workspace/wait.mjs", "await new Promise(r => globalThis.go = r); globalThis.went = true")
    assert box.run("await import('./spin.mjs')").status == "limit"
    value_of(box.run("void import('./wait.mjs')"))
    box.files.write("/workspace/spin.mjs", "export default 1")
    assert value_of(box.run("go(); const m = await import('./spin.mjs'); [m.default, went]")) == [1, True]


def test_process_starts_each_run_anew(box: Sandbox) -> None:
    first = box.run("""
        process.on('exit', () => console.error('bye')); process.on('uncaughtException', () => {});
        process.stdout.write = () => true; process.exitCode = 3; process.chdir('/tmp'); process.env.KEPT = 1;
    """)
    assert (first.exit_code, first.stderr) == (3, "bye\n")
    second = box.run("console.log(process.cwd(), process.exitCode, process.env.KEPT); throw 1")
    assert (second.stdout, second.stderr, second.exit_code) == ("/workspace undefined 1\n", "", 1)


def test_each_run_has_its_own_input(box: Sandbox) -> None:
    for text in ("a", "b"):
        assert value_of(box.run("(await process.stdin.toArray()).join('')", stdin=text)) == text


def test_exit_listeners_leave_the_value(box: Sandbox) -> None:
    result = box.run("process.on('exit', () => console.log('bye')); 42")
    assert (result.value, result.stdout) == (42, "bye\n")


def test_each_run_reports_its_own_tests(box: Sandbox) -> None:
    for _ in range(2):
        assert " tests 1\n" in box.run("require('node:test')('t', () => {})").stdout


def test_the_environment_is_only_what_was_given() -> None:
    assert value_of(Sandbox(env={"REGION": "eu"}).run("({...process.env})")) == {"REGION": "eu"}


def test_node_in_the_shell_calls_tools() -> None:
    box, _ = counter()
    script = """node -e 'console.log(await tools.double({n: 2}))' | node -p 'fs.readFileSync(0, "utf8") * 10'"""
    assert box.run(script, lang="sh").stdout == "40\n"


def test_node_reads_input_that_waits_for_a_tool() -> None:
    box, _ = counter()
    script = """tool double --n 3 | node -p 'JSON.parse(fs.readFileSync(0)) + 1'"""
    assert box.run(script, lang="sh").stdout == "7\n"


def test_an_error_in_node_is_only_its_own() -> None:
    result = Sandbox().run("node -e 'throw 1' 2>/dev/null || echo caught", lang="sh")
    assert (result.status, result.stdout, result.error) == ("ok", "caught\n", None)


def test_a_synchronous_child_makes_no_call_and_an_awaited_one_does() -> None:
    box, seen = counter()
    box.run("const cp = require('child_process'), line = `node -e 'console.log(await tools.double({n: 4}))'`")
    refused = box.run("cp.execSync(line + ' 2>/dev/null')")
    assert (refused.status, seen) == ("error", [])
    assert "await" in " ".join(refused.notes)
    assert "await" in error_of(box.run("cp.execSync('tool double --n 1')"))
    assert seen == []
    assert value_of(box.run("(await require('util').promisify(cp.exec)(line)).stdout")) == "8\n"


def test_a_tools_answer_keeps_the_async_context() -> None:
    box, _ = counter()
    code = """
        const storage = new (require('async_hooks').AsyncLocalStorage)();
        Promise.all([1, 2].map(n => storage.run(n, async () => [await tools.double({n}), storage.getStore()])))
    """
    assert value_of(box.run(code)) == [[2, 1], [4, 2]]


@pytest.mark.parametrize("code", ["process.exit(0)", "null.x"])
def test_children_end_with_their_script(box: Sandbox, code: str) -> None:
    box.run(f"require('child_process').exec('sleep 0.2; touch late'); {code}")
    assert value_of(box.run("require('fs').existsSync('late')")) is False


@pytest.mark.parametrize(
    "code",
    [
        "require('fs').readFileSync('/dev/zero')",
        "require('child_process').execSync('while :; do :; done')",
        "require('child_process').execSync(`node -e 'for (;;);'`)",
        "require('fs').writeFileSync('a.js', `require('child_process').execSync('node a.js')`); require('./a')",
        "process.on('exit', () => { for (;;); })",
        "process.on('beforeExit', () => setImmediate(() => {}))",
    ],
)
def test_endless_work_ends_and_the_sandbox_goes_on(code: str) -> None:
    box = Sandbox(limits=Limits(cpu_seconds=0.3, memory_mb=64))
    assert box.run(code).status in ("limit", "error")
    assert value_of(box.run("require('path').basename('/a/b')")) == "b"
