import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { replay, Sandbox } from 'hutch';
import { deferred, ENDLESS_JQ, errorOf, folderFor, keepBusy, SH, valueOf } from './support.mjs';

const pay = () => 'paid';
/** So that only the test ends a busy script. */
const PATIENT = { limits: { cpuSeconds: 300 } };

test('a soft stop keeps variables', async () => {
  const box = await Sandbox.create({ limits: { cpuSeconds: 0.2 } });
  await box.run('var kept = 5');
  for (const [code, options] of [['for (;;);'], ['/(a+)+b/.test("a".repeat(99))'], ['while :; do :; done', SH]]) {
    assert.match((await box.run(code, options)).error, /cpu_seconds/);
  }
  assert.equal(await valueOf(box, 'kept'), 5);
});

test('a hard stop keeps files, budgets and the log', async () => {
  const box = await Sandbox.create({ tools: [pay], policy: 'allow call pay\nlimit call pay to 1 calls', limits: { cpuSeconds: 0.3 } });
  await box.run('var lost = 1');
  const result = await box.run(`echo kept > file; tool pay; ${ENDLESS_JQ}`, SH);
  assert.equal(result.status, 'limit');
  assert.match(result.notes.join(), /was reset/);
  assert.equal(await valueOf(box, 'typeof lost'), 'undefined');
  assert.equal(await box.files.readText('file'), 'kept\n');
  assert.match(await errorOf(box, 'await pay()'), /limit call pay/);
  assert.equal((await box.log()).filter(({ outcome }) => outcome === 'ok').length, 1);
  assert.equal((await replay(await box.save()))[1].status, 'limit');
});

test('a loop of slow steps in C is cut off too', async () => {
  const box = await Sandbox.create({ limits: { cpuSeconds: 0.2 } });
  assert.equal((await box.run(`jq -n '("x" * 30000000) as $s | until(false; $s + "y")'`, SH)).status, 'limit');
});

test('memory bombs end at the limit', async () => {
  const box = await Sandbox.create({ limits: { memoryMb: 16 } });
  for (const [code, options] of [['var l; for (;;) l = {l}'], ['new Uint8Array(2 ** 30)'], ['x=a; while :; do x=$x$x; done', SH], ["jq -n '[range(1e9)]'", SH]]) {
    assert.match((await box.run(code, options)).error, /memory_mb = 16/);
    assert.equal(await valueOf(box, '1 + 1'), 2);
  }
});

test("deep recursion meets the engine's own check first", async () => {
  const box = await Sandbox.create();
  assert.ok((await valueOf(box, 'var depth = 0; try { (function down() { depth++; down() })() } catch {} depth')) > 10_000);
  for (const code of ['JSON.parse("[".repeat(1e6))', 'eval("(".repeat(1e6))', 'var p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x']) {
    assert.notEqual((await box.run(code)).status, 'ok');
    assert.equal(await valueOf(box, 'typeof depth'), 'number');
  }
});

test('a busy script holds up neither the event loop nor other sandboxes, which keep all that they had', async (t) => {
  const folder = folderFor(t);
  writeFileSync(`${folder}/a`, 'host');
  const [called, release] = [deferred(), deferred()];
  const waiting = await Sandbox.create({ tools: { wait: () => (called.resolve(), release.promise) } });
  const idle = await Sandbox.create({ tools: [pay], policy: 'allow call pay\nlimit call pay to 1 calls\nallow read /d/**', mounts: { '/d': folder } });
  await idle.run('var large = "x".repeat(2e7); require("fs").writeFileSync("f", "mine")');
  const fork = await idle.fork();
  const inMidRun = waiting.run('const before = 1; before + await wait()');
  await called.promise;

  const stops = [await keepBusy(await Sandbox.create(PATIENT)), await keepBusy(await Sandbox.create(PATIENT), `echo; ${ENDLESS_JQ}`, SH)];
  release.resolve(2);
  assert.equal((await inMidRun).value, 3);
  assert.deepEqual(await Promise.all([idle, fork].map((box) => valueOf(box, 'large.length'))), [2e7, 2e7]);
  assert.equal((await idle.run('cat f /d/a; tool pay', SH)).stdout, 'minehost"paid"\n');
  assert.match(await errorOf(fork, 'await pay()'), /limit call pay/);
  assert.equal(await valueOf(await Sandbox.create(), '1 + 1'), 2);
  await Promise.all(stops.map((stop) => stop()));
});

test('a relative of a busy script runs too', async () => {
  const box = await Sandbox.create({ ...PATIENT, tools: [pay] });
  const fork = await box.fork();
  const stop = await keepBusy(box);
  assert.equal(await valueOf(fork, 'await pay() + (1234.5).toLocaleString("de")'), 'paid1.234,5');
  await (await fork.fork()).close();
  await stop();
  assert.equal(await valueOf(box, '1 + 1'), 2);
});

test('closing stops a run, whether it computes or waits', async () => {
  for (const code of ['for (;;);', 'await new Promise((go) => setTimeout(go, 1e5))']) {
    const [box, started] = [await Sandbox.create(PATIENT), deferred()];
    const run = assert.rejects(box.run(`console.log(1); ${code}`, { onOutput: started.resolve }), /closed during the run/);
    await started.promise;
    await Promise.all([box.close(), run]);
  }
});

test('many sandboxes at once, on reused instances, see nothing of each other', async () => {
  const use = async (i) => {
    const box = await Sandbox.create({ tools: { me: () => i } });
    const seen = await valueOf(box, 'const seen = [typeof mark, require("fs").existsSync("f")]; globalThis.mark = 1; require("fs").writeFileSync("f", ""); [...seen, await me(), Math.random()]');
    await box.close();
    assert.deepEqual(seen.slice(0, 3), ['undefined', false, i]);
    return seen[3];
  };
  const draws = await Promise.all(Array.from({ length: 40 }, (_, i) => use(i)));
  for (let i = 0; i < 10; i++) draws.push(await use(i));
  assert.equal(new Set(draws).size, 50);
});

function runNode(script, ...flags) {
  const program = `import { Sandbox } from 'hutch'; ${script}`;
  return execFileSync(process.execPath, [...flags, '--input-type=module', '-e', program], { cwd: import.meta.dirname, encoding: 'utf8', timeout: 60_000 });
}

test('an idle or paused sandbox does not keep Node alive, and a working one does', () => {
  const printed = runNode(`
    const box = await Sandbox.create({ tools: { a() {} }, policy: 'allow call a\\nask call a' });
    box.run('await new Promise((go) => setTimeout(go, 100)); await a()').then((result) => console.log(result.status));`);
  assert.equal(printed, 'paused\n');
});

test('a sandbox that is dropped is closed', (t) => {
  const state = JSON.stringify(`${folderFor(t)}/state`);
  const printed = runNode(
    `await (async () => void (await (await Sandbox.create({ state: ${state} })).run('var a = 1')))();
    let again;
    while (!(again = await Sandbox.create({ state: ${state} }).catch(() => gc())));
    console.log((await again.run('a')).value);`,
    '--expose-gc',
  );
  assert.equal(printed, '1\n');
});
