import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { test } from 'node:test';
import { replay, Sandbox, TokenError, tokens } from 'hutch';
import { errorOf, folderFor, SH, valueOf } from './support.mjs';

const VECTORS = `${import.meta.dirname}/../../tests/vectors`;
const KEY = Uint8Array.from({ length: 32 }, (_, i) => i);
const pay = ({ amount }) => ({ paid: amount });

test('a save loads and replays, with its key', async () => {
  const box = await Sandbox.create({ tools: [pay] });
  const first = await valueOf(box, 'const lucky = [Math.random(), await pay({amount: 1})], large = new Array(1e6).fill(7); lucky');
  await box.run('var later = 1');
  const data = await box.save({ key: KEY });
  assert.deepEqual(await valueOf(await Sandbox.load(data, { key: KEY }), '[lucky, large.at(-1)]'), [first, 7]);
  assert.deepEqual((await replay(data, { key: KEY })).map(({ value }) => value), [first, undefined]);
  const { sandbox } = await replay(data, { key: KEY, until: (await box.log()).at(-1).entry - 1 });
  assert.equal(await valueOf(sandbox, 'typeof lucky + typeof later'), 'objectundefined');
  assert.equal(await valueOf(await Sandbox.load(data, { key: KEY, variables: false }), 'typeof lucky'), 'undefined');
  await assert.rejects(Sandbox.load(data), /key/);
  await assert.rejects(Sandbox.load(data.subarray(0, -1), { key: KEY }), /damaged|cut short/);
  await assert.rejects(Sandbox.load(new Uint8Array()), /save/);
});

// As in tests/vectors/make_saves.py.
const POLICY = 'allow call pay\nask call pay if amount > 50\nlimit call pay to 100 amount\nlimit call pay to 1 calls per to';

for (const name of readdirSync(`${VECTORS}/saves`)) {
  test(`the released save ${name} opens whole`, async (t) => {
    const kind = /(\w+)\.hutch$/.exec(name)[1];
    const options = { tools: [pay], policy: POLICY, key: kind === 'keyed' ? KEY : undefined };
    const state = `${folderFor(t)}/state`;
    copyFileSync(`${VECTORS}/saves/${name}`, state);
    const data = readFileSync(state);
    const box = await (kind === 'state' ? Sandbox.create({ ...options, state }) : Sandbox.load(data, options));
    assert.equal(await box.files.readText('d/link'), 'given\n');
    if (kind === 'paused') {
      await box.approve((await box.pending())[0].id);
      assert.equal((await box.resume()).stdout, 'before\n60\nhello given\n');
    }
    if (kind === 'stopped') assert.equal(await box.files.readText('late.txt'), 'late');
    else if (kind === 'folded') assert.equal(await valueOf(box, 'afterwards'), 1);
    else assert.deepEqual(await valueOf(box, '[receipt, draw]'), [{ paid: 30 }, (await replay(data, { key: options.key }))[0].value]);
    assert.match(await errorOf(box, 'await pay({amount: 1, to: "a"})'), /limit call pay/);
    await box.close();
  });
}

test('the frozen tokens are accepted and refused', async () => {
  const vectors = JSON.parse(readFileSync(`${VECTORS}/tokens.json`));
  const tools = { a: () => 'a', b: () => 'b', c: () => 'c' };
  const open = ({ token, audience, revoked }) => Sandbox.create({ tools, token, audience, revoked, trustedKeys: [vectors.public_key] });
  for (const vector of vectors.accepted) {
    assert.deepEqual(await valueOf(await open(vector), '(await Promise.all([a(), b(), c()].map((call) => call.catch(() => [])))).flat()'), vector.allows);
    assert.deepEqual((await tokens.inspect(vector.token)).blocks.map(({ id }) => id), vector.ids);
  }
  for (const vector of vectors.refused) {
    await assert.rejects(open(vector), (problem) => problem instanceof TokenError && problem.message.includes(vector.error), vector.name);
  }
  assert.equal((await tokens.inspect(await tokens.issue(vectors.secret_key, '', { expires: 60 }))).issuer, vectors.public_key);
});

test('a token is issued, narrowed and inspected', async () => {
  const keys = await tokens.keygen();
  const expires = new Date('2200-01-01');
  const token = await tokens.narrow(await tokens.issue(keys.secret, 'allow call pay', { expires, audience: 'shop' }), 'deny call pay if amount > 5');
  const found = await tokens.inspect(token);
  assert.deepEqual([found.issuer, found.expires, found.blocks[0].audience, found.blocks[1].expires], [keys.public, expires, 'shop', null]);
  const options = { tools: [pay], token, trustedKeys: [keys.public], audience: 'shop' };
  assert.match(await errorOf(await (await Sandbox.create(options)).child(''), 'await pay({amount: 6})'), /amount > 5/);
  await assert.rejects(Sandbox.create({ ...options, revoked: [found.id] }), /revoked/);
  await assert.rejects(tokens.issue(keys.secret, 'allow call pay'), /expires must be/);
  await assert.rejects(tokens.narrow(token, undefined), /policy must be a string/);
  await assert.rejects(tokens.issue(keys.secret, '', { expires: Date.now() }), /give a Date/);
});

test('after a crash, a state has the call in doubt', async (t) => {
  const state = `${folderFor(t)}/state`;
  const crash = `import { Sandbox } from 'hutch';
    const pay = (_, call) => (console.log(call.idempotencyKey), process.kill(process.pid, 'SIGKILL'));
    await (await Sandbox.create({ tools: [pay], state: ${JSON.stringify(state)} })).run('const before = 1; [before, await pay()]');`;
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', crash], { cwd: import.meta.dirname, encoding: 'utf8' });
  const box = await Sandbox.create({ tools: { pay: (_, call) => call.idempotencyKey }, state });
  await assert.rejects(Sandbox.create({ state }), /held by another sandbox/);
  const [call] = await box.pending();
  assert.equal(call.inDoubt, true);
  await box.approve(call.id);
  assert.deepEqual((await box.resume()).value, [1, stdout.trim()]);
  await box.close();
  assert.equal(statSync(state).mode & 0o777, 0o600);
});

test('a state file is replaced by a shorter copy as it grows', async (t) => {
  const folder = folderFor(t);
  const options = { state: `${folder}/state`, limits: { historyMb: 0.5 } };
  const box = await Sandbox.create(options);
  for (let i = 0; i < 20; i++) await box.run(`var last = ${i}`, { stdin: crypto.getRandomValues(new Uint8Array(65536)).join() });
  await box.close();
  assert.deepEqual(readdirSync(folder), ['state']);
  assert.ok(statSync(options.state).size < 20 * 65536);
  const again = await Sandbox.create(options);
  assert.equal(await valueOf(again, 'last'), 19);
  await again.close();
});

test('a call is not made unless an async store has it', async (t) => {
  t.mock.method(console, 'error', () => undefined);
  const pieces = [];
  let [isFull, made] = [false, 0];
  const state = { read: async () => Buffer.concat(pieces), append: async (data) => (isFull ? assert.fail('full') : pieces.push(data)) };
  const options = { tools: { fill: () => (isFull = true), pay: () => ++made }, state, files: { a: 'first' } };
  const box = await Sandbox.create(options);
  await box.run('echo changed > a', SH);
  assert.match(await errorOf(box, 'await fill(); await pay()'), /could not be written|cannot be written/);
  assert.equal(made, 0);
  isFull = false;
  assert.equal(await (await Sandbox.create(options)).files.readText('a'), 'changed\n');
});

test('sandboxes append to one audit file, in one chain', async (t) => {
  const path = `${folderFor(t)}/audit.jsonl`;
  const copies = [];
  const audits = [path, { path, redact: ['amount'], write: (line) => copies.push(line) }];
  await Promise.all(audits.map(async (audit) => valueOf(await Sandbox.create({ tools: [pay], audit }), 'await pay({amount: 1})')));
  const lines = readFileSync(path, 'utf8').split(/(?<=\n)/);
  assert.equal(lines.length, 8);
  lines.reduce((previous, line) => {
    assert.equal(JSON.parse(line).hash, createHash('sha256').update(previous + line.slice(0, -76)).digest('hex'));
    return JSON.parse(line).hash;
  }, '0'.repeat(64));
  assert.deepEqual(JSON.parse(copies[1]).args, { amount: '[redacted]' });
});

test('a call is not made unless the audit function has taken its line', async (t) => {
  t.mock.method(console, 'error', () => undefined);
  const write = async (line) => assert.notEqual(JSON.parse(line).kind, 'call');
  const counted = t.mock.fn();
  const box = await Sandbox.create({ tools: { pay: counted }, audit: { write } });
  assert.match(await errorOf(box, 'await pay()'), /audit log/);
  assert.equal(counted.mock.callCount(), 0);
});
