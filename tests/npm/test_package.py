"""The packed npm package, installed in an empty folder: its manual, its size, and what it shares with Python."""

import gzip
import json
import re
import subprocess
from pathlib import Path

import pytest

from hutch import Limits, Sandbox, replay, tokens

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```js\n(.*?)^```$", re.MULTILINE | re.DOTALL)
POLICY = "allow call pay\nask call pay if amount > 50\nlimit call pay to 100 amount"
TOOLS = {"pay": lambda amount: amount}
KEY = "sixteen or more bytes"
# A folded history cannot be replayed, so variables that cross have crossed in the heap.
FOLDING = 0.01
PRELUDE = f"""
import assert from 'node:assert/strict';
import {{ readFileSync, writeFileSync }} from 'node:fs';
import {{ replay, Sandbox, tokens }} from 'hutch';
const options = {{ tools: {{ pay: ({{ amount }}) => amount }}, policy: {json.dumps(POLICY)}, key: {json.dumps(KEY)} }};
"""
EARLIER = (
    "const draw = Math.random(), large = new Array(1e6).fill(draw), price = new Intl.NumberFormat('de'); "
    "await pay({amount: 30}); draw"
)
PAUSING = "echo before; tool pay --amount 60 | sed 's/^/paid /'"
LATER = "[large.at(-1), price.format(1234.5), await pay({amount: 11}).catch((e) => e.code)]"


def run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def node(folder: Path, program: str) -> str:
    (folder / "program.mjs").write_text(program)
    return run(folder, "node", "program.mjs")


@pytest.fixture(scope="module")
def app(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("app")
    tarball = run(ROOT / "js", "npm", "pack", "--silent", "--pack-destination", folder).strip()
    (folder / "package.json").write_text('{"type": "module"}')
    run(folder, "npm", "install", "--offline", "--no-audit", "--no-fund", f"./{tarball}")
    (folder / "node_modules/zod").symlink_to(ROOT / "js/node_modules/zod")
    return folder


@pytest.mark.parametrize("page", ["docs/npm.md", "js/README.md"])
def test_the_manual(app: Path, page: str) -> None:
    assert "re_ch_1" in node(app, "\n".join(BLOCK.findall((ROOT / page).read_text())))


def test_it_can_be_required(app: Path) -> None:
    program = (
        "require('hutch').Sandbox.create().then((box) => box.run('6 * 7')).then(({ value }) => console.log(value))"
    )
    assert run(app, "node", "--input-type=commonjs", "-e", program) == "42\n"


def test_a_bundle_says_what_to_do(app: Path) -> None:
    (app / "server.mjs").write_text(
        "import { Sandbox } from 'hutch'; Sandbox.create().catch(({ message }) => console.log(message));"
    )
    flags = ["--bundle", "--platform=node", "--format=esm", "--outfile=out/server.mjs"]
    run(app, ROOT / "js/node_modules/.bin/esbuild", "server.mjs", *flags)
    assert "leave hutch external" in run(app, "node", "out/server.mjs")


def test_it_has_the_version_of_the_python_package(app: Path) -> None:
    version = json.loads((app / "node_modules/hutch/package.json").read_text())["version"]
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


def test_its_types_need_nothing_else(app: Path) -> None:
    (app / "typed.ts").write_text("""
        import { Sandbox, tool, type Effect, type Result } from 'hutch';
        import { z } from 'zod';
        const inputSchema = z.object({ n: z.number() });
        const twice = tool({ inputSchema, execute: ({ n }) => n.toFixed() });
        // @ts-expect-error: n is a number
        tool({ inputSchema, execute: ({ n }) => n.trim() });
        const onEffect = (effect: Effect) => effect.kind === 'fetch' || effect.tool === 'twice';
        const box = await Sandbox.create({ tools: { twice, plain: ({ a }, call) => [a, call.signal] }, onEffect });
        export const result: Result = await box.run('1', { lang: 'js' });
        // @ts-expect-error: no such limit
        await Sandbox.create({ limits: { cpu: 1 } });
    """)
    flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022,dom"]
    run(app, "node", ROOT / "js/node_modules/typescript/bin/tsc", *flags, "typed.ts")


def test_the_download_is_small(app: Path) -> None:
    """All that a browser can come to download, but for locale data."""
    dist = app / "node_modules/hutch/dist"
    files = [*dist.glob("browser*.js"), *(part for part in dist.glob("parts/*") if not part.name.startswith("locale-"))]
    assert {"browser.js", "browser-worker.js", "core.wasm", "guest.wasm", "image.bin"} < {file.name for file in files}
    assert sum(len(gzip.compress(file.read_bytes())) for file in files) < 2_500_000


@pytest.mark.filterwarnings("ignore:.*folded")
@pytest.mark.parametrize("history_mb", [32, FOLDING])
def test_a_save_from_python_goes_on_in_node(app: Path, history_mb: float) -> None:
    box = Sandbox(TOOLS, policy=POLICY, key=KEY.encode(), limits=Limits(history_mb=history_mb))
    draw = box.run(EARLIER).value
    box.files.write("filler", "x" * 20_000)
    (call,) = box.run(PAUSING, "sh").pending
    (app / "save").write_bytes(box.save())
    program = f"""{PRELUDE}
        const box = await Sandbox.load(readFileSync('save'), options);
        await box.approve({json.dumps(call.id)});
        const replayed = (await replay(readFileSync('save'), {{ key: options.key }})).map(({{ value }}) => value);
        console.log(JSON.stringify([(await box.resume()).stdout, (await box.run({json.dumps(LATER)})).value, replayed]));"""
    stdout, value, replayed = json.loads(node(app, program))
    assert (stdout, value) == ("before\npaid 60\n", [draw, "1.234,5", "DENIED"])
    assert (draw in replayed) == (history_mb != FOLDING)


@pytest.mark.filterwarnings("ignore:.*folded")
@pytest.mark.parametrize("history_mb", [32, FOLDING])
def test_a_save_from_node_goes_on_in_python(app: Path, history_mb: float) -> None:
    program = f"""{PRELUDE}
        const box = await Sandbox.create({{ ...options, limits: {{ historyMb: {history_mb} }} }});
        const {{ value }} = await box.run({json.dumps(EARLIER)});
        await box.files.write('filler', 'x'.repeat(20000));
        const {{ pending }} = await box.run({json.dumps(PAUSING)}, {{ lang: 'sh' }});
        writeFileSync('save', await box.save());
        console.log(JSON.stringify([value, pending[0].id]));"""
    draw, call_id = json.loads(node(app, program))
    data = (app / "save").read_bytes()
    box = Sandbox.load(data, TOOLS, policy=POLICY, key=KEY.encode())
    box.approve(call_id)
    assert (box.resume().stdout, box.run(LATER).value) == ("before\npaid 60\n", [draw, "1.234,5", "DENIED"])
    assert (draw in [result.value for result in replay(data, key=KEY.encode())]) == (history_mb != FOLDING)


def test_a_stop_in_node_replays_in_python(app: Path) -> None:
    program = f"""{PRELUDE}
        const box = await Sandbox.create({{ limits: {{ cpuSeconds: 0.5 }} }});
        await box.run('var turns = 0; for (;;) turns++');
        console.log((await box.run('turns')).value);
        writeFileSync('save', await box.save());"""
    turns = int(node(app, program))
    stopped, counted = replay((app / "save").read_bytes())
    assert (stopped.status, counted.value) == ("limit", turns)


def test_tokens_cross_both_ways(app: Path) -> None:
    keys = tokens.keygen()
    program = f"""{PRELUDE}
        const token = await tokens.narrow('{tokens.issue(keys.secret, "allow call pay", expires=600)}', 'deny call pay if amount > 5');
        const box = await Sandbox.create({{ tools: options.tools, token, trustedKeys: ['{keys.public}'] }});
        assert.deepEqual((await box.run('await pay({{amount: 5}}); await pay({{amount: 6}})')).calls.map((call) => call.verdict), ['allow', 'deny']);
        const own = await tokens.keygen();
        console.log(token, await tokens.issue(own.secret, 'allow call pay if amount <= 5', {{ expires: 600 }}), own.public);"""
    narrowed, issued, public = node(app, program).split()
    for token in (narrowed, issued):
        box = Sandbox(TOOLS, token=token, trusted_keys=[keys.public, public])
        calls = box.run("await pay({amount: 5}); await pay({amount: 6})").calls
        assert [call.verdict for call in calls] == ["allow", "deny"]
