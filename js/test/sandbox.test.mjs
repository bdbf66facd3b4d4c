import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { Decimal, FileError, HutchError, PolicyError, Sandbox, tool } from 'hutch';
import { z } from 'zod';
import { deferred, errorOf, SH, valueOf } from './support.mjs';

const echo = (args) => args;

test('a result has every part, and variables outlive the run', async () => {
  const box = await Sandbox.create({ tools: [echo], env: { REGION: 'eu' }, timezone: 'Asia/Tokyo' });
  const result = await box.run('const n: number = 2; console.log("out"); console.error("err"); await echo({n})');
  const { calls, ...rest } = result;
  assert.deepEqual(rest, { status: 'ok', value: { n: 2 }, stdout: 'out\n', stderr: 'err\n', exitCode: 0, error: null, notes: [], pending: [] });
  assert.deepEqual(calls.map((call) => [call.tool, call.args, call.verdict, call.outcome, call.endTime >= call.time]), [['echo', { n: 2 }, 'allow', 'ok', true]]);
  assert.match(String(result), /out/);
  assert.deepEqual(await valueOf(box, '[n, process.env.REGION, new Date(0).getHours()]'), [2, 'eu', 9]);
  assert.equal(await valueOf(box, 'let nothing'), undefined);
  assert.equal((await box.run('tr a-z A-Z; tool echo --a b', { ...SH, stdin: 'hi\n' })).stdout, 'HI\n{"a":"b"}\n');
  assert.deepEqual((await box.log()).slice(0, 2).map(({ kind }) => kind), ['script', 'call']);
  assert.match(await box.describe(), /echo/);
});

test('runs that overlap go in order', async () => {
  const box = await Sandbox.create();
  const runs = ['var all = []; await new Promise((go) => setTimeout(go, 20)); all.push(1)', 'all.push(2)', 'all'].map((code) => box.run(code));
  assert.deepEqual((await runs[2]).value, [1, 2]);
});

test('values cross exactly, both ways', async () => {
  const values = [
    2n ** 64n, -(2n ** 53n) - 1n, 2 ** 53 - 1, 0.1 + 0.2, 1e300, 5e-324, new Uint8Array([0, 255]), new Date(5), new Decimal('0.12345678901234567890123'),
    '\ufeff"9007199254740993\\" 😀\0', JSON.parse('{"__proto__": {"a": 1}, "snake_case": [null]}'),
  ];
  let passed;
  const box = await Sandbox.create({ tools: { get: () => values, put: (args) => void (passed = args.all), odd: () => [NaN, -Infinity, -0, 2 ** 60] } });
  assert.deepEqual(await valueOf(box, 'const all = await tools.get(); await tools.put({all}); all'), values);
  assert.deepEqual(passed, values);
  assert.equal(await valueOf(box, '(await tools.odd()).map((n) => require("util").inspect(n)).join()'), 'NaN,-Infinity,-0,1152921504606847000');
});

test('collections and class instances arrive as data', async () => {
  const row = { gone: undefined, map: new Map([[1, new Set(['a'])]]), url: new URL('http://a.example/'), point: new (class { x = 1 })(), bytes: Buffer.from('abc').subarray(1) };
  row.empty = [Object.create(null), runInNewContext('({})')];
  const box = await Sandbox.create({ tools: { get: () => row } });
  assert.deepEqual(await valueOf(box, 'await tools.get()'), { map: { 1: ['a'] }, url: 'http://a.example/', point: { x: 1 }, bytes: new Uint8Array([98, 99]), empty: [{}, {}] });
});

test('a value that cannot cross is an error that names its path', async () => {
  const cycle = [];
  cycle.push(cycle);
  class Hidden {
    #cents = 5;
    get cents() {
      return this.#cents;
    }
  }
  for (const bad of [() => 1, Symbol('s'), cycle, '\ud800', { '$hutch:bytes': '' }, Promise.resolve(), new Response(''), new Date(NaN), new Map([[{}, 1]]), new Hidden()]) {
    const box = await Sandbox.create({ tools: { get: () => ({ rows: [0, bad] }) } });
    assert.match(await errorOf(box, 'await tools.get()'), /The call was made, but result\.rows\[1\]/);
  }
});

test('a JSON Schema is enforced, and its defaults are filled in before the policy decides', async () => {
  const inputSchema = { type: 'object', properties: { amount: { type: 'integer', default: 500 } } };
  const box = await Sandbox.create({ tools: { pay: { inputSchema, execute: echo } }, policy: 'allow call pay if amount <= $most', context: { most: 100 } });
  assert.match(await errorOf(box, 'await pay({amount: "5"})'), /amount/);
  assert.match(await errorOf(box, 'await pay()'), /amount is 500/);
  assert.deepEqual(await valueOf(box, 'await pay({amount: 5})'), { amount: 5 });
});

test('a Standard Schema is shown and enforced, and may not change what the policy saw', async () => {
  const inputSchema = z.object({ to: z.email().describe('The reader'), tags: z.array(z.string().trim()).default([]), day: z.coerce.date().optional() });
  const box = await Sandbox.create({ tools: { 'mail.send': tool({ description: 'Sends mail.', inputSchema, outputSchema: z.object({ id: z.number() }), execute: echo }) } });
  assert.match(await box.describe(), /Sends mail[^]*The reader[^]*id: number/);
  assert.deepEqual(await valueOf(box, 'await mail.send({to: "a@b.example", day: "2030-01-02"})'), { to: 'a@b.example', tags: [], day: new Date('2030-01-02') });
  assert.match(await errorOf(box, 'await mail.send({to: "nobody"})'), /args\.to: Invalid email/);
  assert.match(await errorOf(box, 'await mail.send({to: "a@b.example", tags: [" x"]})'), /would change args\.tags\[0\]/);
  assert.match(await errorOf(box, 'await mail.send({to: "a@b.example", cc: 1})'), /unknown key "cc"/);
});

test('a default that changes is never handed over stale', async () => {
  const inputSchema = z.object({ rows: z.array(z.object({ id: z.string().default(() => crypto.randomUUID()) })), constructor: z.string().default('same') });
  const box = await Sandbox.create({ tools: { add: { inputSchema, execute: echo } } });
  assert.match(await errorOf(box, 'await add({rows: [{id: "a"}, {}]})'), /the default of args\.rows\[1\]\.id changes/);
  assert.deepEqual(await valueOf(box, 'await add({rows: [{id: "a"}]})'), { rows: [{ id: 'a' }], constructor: 'same' });
  assert.deepEqual(await valueOf(box, 'await add({constructor: "first", rows: []})'), { rows: [], constructor: 'first' });
});

test('a call that times out while its schema checks it is not made', async () => {
  const [checked, made] = [deferred(), []];
  const pay = { timeoutSeconds: 0.02, inputSchema: z.object({}).refine(() => checked.promise), execute: () => made.push('pay') };
  const box = await Sandbox.create({ tools: { pay } });
  assert.equal((await box.run('await pay()')).calls[0].outcome, 'timeout');
  checked.resolve(true);
  await new Promise(setImmediate);
  assert.deepEqual(made, []);
});

test('no call starts once the application has stopped the run', async () => {
  const [controller, made] = [new AbortController(), []];
  const box = await Sandbox.create({ tools: { stop: () => controller.abort(), pay: () => made.push('pay') } });
  await assert.rejects(box.run('await Promise.all([tools.stop(), pay()])', { signal: controller.signal }), { name: 'AbortError' });
  await assert.rejects(box.run('console.log(1); await pay()', { onOutput: () => assert.fail('enough') }), /enough/);
  assert.deepEqual(made, []);
  assert.ok((await box.log()).every(({ tool, outcome }) => tool !== 'pay' || outcome !== 'ok'));
});

test('a run that is aborted in the queue leaves it at once', async () => {
  const [held, controller] = [deferred(), new AbortController()];
  const box = await Sandbox.create({ tools: { hold: () => held.promise } });
  const [first, second, third] = [box.run('var all = [await hold()]'), box.run('all.push(2)', { signal: controller.signal }), box.run('[...all, 3]')];
  controller.abort();
  await assert.rejects(second, { name: 'AbortError' });
  held.resolve(1);
  assert.deepEqual([(await first).status, (await third).value], ['ok', [1, 3]]);
});

test("a tool's exception reaches the script, and a tool gets the call's details", async () => {
  const storage = new AsyncLocalStorage();
  const tools = {
    fail: () => Promise.reject(new RangeError('too far')),
    who: (_, { context, idempotencyKey }) => [context.user, storage.getStore(), idempotencyKey],
    reenter: () => box.run('1'),
  };
  const box = await Sandbox.create({ tools, context: { user: 'ann' } });
  assert.match(await valueOf(box, 'await fail().catch((e) => e.message)'), /RangeError: too far/);
  const [first, second] = await storage.run('kept', () => valueOf(box, '[await who(), await who()]'));
  assert.deepEqual(first.slice(0, 2), ['ann', 'kept']);
  assert.notEqual(first[2], second[2]);
  assert.match(await errorOf(box, 'await reenter()'), /may not run a script in the sandbox that called it/);
});

test('calls overlap, and one that times out is told', async () => {
  const [all, late] = [deferred(), deferred()];
  let arrived = 0;
  const tools = {
    meet: () => (++arrived === 3 && all.resolve(3), all.promise),
    slow: { timeoutSeconds: 0.05, execute: (_, { signal }) => once(signal, 'abort').then(() => late.promise) },
  };
  const box = await Sandbox.create({ tools });
  assert.deepEqual(await valueOf(box, 'await Promise.all([meet(), meet(), meet()])'), [3, 3, 3]);
  assert.equal((await box.run('await slow()')).calls[0].outcome, 'timeout');
  late.resolve(1);
  await new Promise(setImmediate);
  assert.equal((await box.log()).at(-1).outcome, 'late');
});

test('output streams in whole characters, and an exception there stops the run', async () => {
  const box = await Sandbox.create();
  const got = { stdout: '', stderr: '' };
  await box.run(String.raw`printf '\xc3'; sleep 0.02; printf '\xa9'; echo no >&2`, { ...SH, onOutput: (text, stream) => (got[stream] += text) });
  assert.deepEqual(got, { stdout: 'é', stderr: 'no\n' });
  await assert.rejects(box.run('console.log(1); for (;;);', { onOutput: () => assert.fail('enough') }), /enough/);
  assert.equal(await valueOf(box, '1 + 1'), 2);
});

test('files are shared with scripts', async () => {
  const box = await Sandbox.create({ files: { 'in/a.txt': 'é', '/tmp/b': new Uint8Array([255]) } });
  await box.files.write('c', Buffer.from('xyz').subarray(1));
  await box.run('cat in/a.txt /tmp/b c > out', SH);
  assert.deepEqual(await box.files.read('out'), new Uint8Array([0xc3, 0xa9, 255, 121, 122]));
  assert.equal(await box.files.readText('in/a.txt'), 'é');
  await box.files.remove('in');
  assert.deepEqual(await box.files.list(), ['c', 'out']);
  await assert.rejects(box.files.read('in/a.txt'), (problem) => problem instanceof FileError && problem.code === 'ENOENT');
  const large = Buffer.alloc(20 << 20, 'eleven char');
  await box.files.write('large', large);
  await box.run('cp large copy', SH);
  assert.equal(Buffer.compare(await box.files.read('copy'), large), 0);
});

test('onEffect passes, denies, changes and answers', async () => {
  const rulings = {
    pass: () => undefined,
    deny: (effect) => effect.deny('not today'),
    no: () => false,
    throws: () => assert.fail('broken'),
    typo: (effect) => void (effect.arg = {}),
    sloppy: new Function('effect', 'effect.tool = "other"'),
    wrong: () => 'yes',
    change: async (effect) => void (effect.args.n = 7),
    tooFar: (effect) => void (effect.args = { n: 99 }),
    answer: (effect) => effect.answer(5n ** 30n),
  };
  const box = await Sandbox.create({ tools: [echo], policy: 'allow call echo if n < 10', onEffect: (effect) => rulings[effect.args.how](effect) });
  const outcome = (how) => valueOf(box, `await echo({how: '${how}', n: 1}).then((got) => got.n ?? got, (e) => e.code)`);
  const outcomes = await Promise.all(Object.keys(rulings).map(outcome));
  assert.deepEqual(outcomes, [1, 'DENIED', 'DENIED', 'DENIED', 'DENIED', 'DENIED', 'DENIED', 7, 'DENIED', 5n ** 30n]);
  assert.match(await errorOf(box, 'await echo({how: "deny", n: 1})'), /not today/);
  assert.deepEqual((await box.log()).find((entry) => entry.intercepted === 'changed').original, { how: 'change', n: 1 });
});

test('a ruling that comes after onEffect has returned is an error', async () => {
  let kept;
  const box = await Sandbox.create({ tools: [echo], onEffect: (effect) => void (kept = effect) });
  await valueOf(box, 'await echo({n: 1})');
  assert.deepEqual(structuredClone(kept), { kind: 'call', tool: 'echo', args: { n: 1 } });
  assert.throws(() => kept.deny(), /too late/);
});

const ASKING = { tools: [echo], policy: 'allow call echo\nask call echo if n > 1' };

test('a paused run can be approved, rejected, settled or cancelled', async () => {
  const box = await Sandbox.create(ASKING);
  const paused = await box.run('await Promise.all([2, 3, 4].map((n) => echo({n}).catch((e) => e.code)))');
  assert.equal(paused.status, 'paused');
  assert.deepEqual(await box.pending(), paused.pending);
  const [a, b, c] = paused.pending;
  assert.deepEqual(a, { id: a.id, tool: 'echo', args: { n: 2 }, rule: 'ask call echo if n > 1', inDoubt: false });
  await assert.rejects(box.run('1'), /a run is paused/);
  await Promise.all([box.approve(a.id, 'ann'), box.reject(b.id, 'no'), box.settle(c.id, 'done')]);
  assert.deepEqual((await box.resume()).value, [{ n: 2 }, 'REJECTED', 'done']);
  await box.run('await echo({n: 5})');
  assert.equal((await box.cancel()).status, 'error');
  await assert.rejects(box.resume(), /nothing to resume/);
});

test('onAsk rules on calls, leaves them pending, or cancels the run', async () => {
  const box = await Sandbox.create({ ...ASKING, onAsk: async ({ args }) => ({ 2: true, 3: 'too much', 5: 5 })[args.n] });
  assert.deepEqual(await valueOf(box, 'await echo({n: 2})'), { n: 2 });
  assert.match(await errorOf(box, 'await echo({n: 3})'), /too much/);
  await assert.rejects(box.run('await echo({n: 5})'), /onAsk must return/);
  assert.equal((await box.run('await echo({n: 4})')).status, 'paused');
});

test("a child is bound by its parent's rules and budgets, and a fork shares the budgets", async () => {
  const tools = { echo, delegate: async () => (await (await box.child('deny call delegate')).run('await echo({n: 1}); await delegate()')).error };
  const box = await Sandbox.create({ tools, policy: 'allow call *\nlimit call echo to 2 calls' });
  assert.match(await valueOf(box, 'var mine = 1; await delegate()'), /deny call delegate/);
  const fork = await box.fork();
  assert.equal(await valueOf(fork, 'await echo({}); ++mine'), 2);
  assert.equal(await valueOf(box, 'mine'), 1);
  await box.close();
  assert.match(await errorOf(fork, 'await echo({})'), /limit call echo/);
});

test("the application's mistakes reject with a message that says what to do", async () => {
  const mistakes = [
    [{ polcy: '' }, /no "polcy"/],
    [{ trusted_keys: [] }, /did you mean "trustedKeys"/],
    [{ policy: null }, /policy must be a string, not null/],
    [{ limits: { cpuSeconds: 0 } }, /cpuSeconds must be above 0/],
    [{ limits: { cpuSeconds: Infinity } }, /not turned off/],
    [{ limits: { memoryMb: 1 } }, /memory/],
    [{ tools: { a: 1 } }, /the tool a must be a function/],
    [{ tools: [() => 1] }, /named functions/],
    [{ tools: { a: { schema: {}, execute: echo } } }, /call it "inputSchema"/],
    [{ tools: { a: { inputSchma: {}, execute: echo } } }, /call it "inputSchema"/],
    [{ tools: { a: { timeoutMs: 5, execute: echo } } }, /call it "timeoutSeconds"/],
    [{ tools: { a: { requireApproval: true, execute: echo } } }, /ask call a/],
    [{ tools: { a: { inputSchema: { n: z.number() }, execute: echo } } }, /z\.object/],
    [{ tools: { a: { inputSchema: { type: 'object', properties: { n: z.number() } }, execute: echo } } }, /at \.properties\.n/],
    [{ tools: { stripe: { refund: echo } } }, /dotted names/],
    [{ mounts: { '/a': new URL('file:///') } }, /a path as a string/],
    [{ tools: { a: { inputSchema: { '~standard': {} }, execute: echo } } }, /cannot give its JSON Schema/],
    [{ tools: { a: { needsApproval: true, execute: echo } } }, /ask call a/],
    [{ tools: { a: { inputSchema: { jsonSchema: {} }, execute: echo } } }, /wraps a JSON Schema/],
    [{ tools: { 'a b': echo } }, /a b/],
    [{ env: { A: 1 } }, /the variable A must be a string/],
    [{ env: new Map() }, /plain object/],
    [{ timezone: 'Mars/Olympus' }, /unknown time zone/],
    [{ files: { 'a\0b': '' } }, /NUL/],
    [{ files: { '/tmp': '' } }, /directory/],
  ];
  for (const [options, message] of mistakes) await assert.rejects(Sandbox.create(options), (problem) => problem instanceof HutchError && message.test(problem.message), `${message}`);
  await assert.rejects(Sandbox.create({ policy: '\nallow cal x' }), (problem) => problem instanceof PolicyError && problem.line === 2 && problem.column === 7);
  assert.throws(() => new Sandbox({}), /Sandbox\.create/);
  const box = await Sandbox.create();
  await assert.rejects(box.run('ls', 'sh'), /\{lang: "sh"\}/);
  await assert.rejects(box.run('', { lang: 'py' }), /lang must be/);
  const strict = { policy: '' };
  for (const overfed of [() => Sandbox.create({}, strict), () => box.fork(strict), () => box.child('', strict), () => box.files.apply(['a']), () => box.files.write('a', '', { flag: 'a' })]) {
    await assert.rejects(overfed, /an argument too many/);
  }
  await Promise.all([box.close(), box.close()]);
  await assert.rejects(box.run('1'), /closed/);
  await assert.rejects(box.files.list(), /closed/);
});
