// hutch/ai in the SDK's own agent loop. playground/test/package.test.mjs runs this file again, against the SDK's version 6.
import assert from 'node:assert/strict';
import { describe, mock, test } from 'node:test';
import * as sdk from 'ai';
import { HutchError, PolicyError } from 'hutch';
import { codeTool } from 'hutch/ai';
import { z } from 'zod';
import * as z3 from 'zod/v3';
import { askAsTold, resultsIn, scripted } from './scripted-model.mjs';

const isVersion6 = !('isStepCount' in sdk);
const contextOf = (run) => (isVersion6 ? run.experimental_context : run.context);
const withContext = (context) => (isVersion6 ? { experimental_context: context } : { toolsContext: { run_code: context } });

const ASKS = 'allow call refund if amount <= 10000\nask call refund if amount > 5000';
const ONCE = 'allow call refund\nlimit call refund to 1 calls';

function shop(more = {}) {
  const refunds = [];
  const refund = sdk.tool({
    description: 'Refunds some cents.',
    inputSchema: z.object({ amount: z.number().int() }),
    execute: ({ amount }) => `refund ${refunds.push(amount)}`,
    ...more,
  });
  return { refunds, tools: { refund } };
}

/** A conversation whose messages go through JSON between requests, as a server's do. */
class Chat {
  messages = [];

  constructor(tool, settings = {}, how = 'generate') {
    Object.assign(this, { tool, settings, how });
  }

  async go(...turns) {
    this.model = scripted(...turns);
    const agent = new sdk.ToolLoopAgent({ model: this.model, tools: { run_code: this.tool }, ...this.settings });
    const result = await agent[this.how]({ messages: this.messages });
    const said = isVersion6 ? (await result.response).messages : await result.responseMessages;
    this.messages = JSON.parse(JSON.stringify([...this.messages, ...said]));
    this.requests = (await result.steps).at(-1).content.filter((part) => part.type === 'tool-approval-request');
    return result.text;
  }

  say(...turns) {
    this.messages.push({ role: 'user', content: 'Go on.' });
    return this.go(...turns);
  }

  answer(ruling, ...turns) {
    const rulings = [ruling].flat();
    const content = this.requests.map(({ approvalId }, index) => ({ type: 'tool-approval-response', approvalId, ...rulings[index] }));
    this.messages.push({ role: 'tool', content });
    return this.go(...turns);
  }
}

describe('scripts', () => {
  test('the model is told the tools and rules, and a script calls them under the policy', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: 'allow call refund if amount <= 100' }));
    assert.equal(await chat.say('await refund({amount: 5})'), '"refund 1"');
    const [{ description, inputSchema }] = chat.model.requests[0].tools;
    assert.match(description, /Refunds some cents[^]*amount: number[^]*allow call refund if amount <= 100/);
    assert.deepEqual(Object.keys(inputSchema.properties), ['code', 'lang']);

    assert.match(await chat.say('await refund({amount: 500})'), /amount is 500/);
    assert.equal(chat.messages.at(-2).content[0].output.type, 'error-text');
    assert.match(await chat.say({ code: 'tool refund --amount 7 | tr a-z A-Z', lang: 'sh' }), /REFUND 2/);
    assert.deepEqual(refunds, [5, 7]);
  });

  test('bad input is explained to the model, and empty fields are let pass', async () => {
    const chat = new Chat(await codeTool({}));
    assert.match(await chat.say({ code: '1', lang: 'python' }), /no language "python"/);
    assert.match(await chat.say({ script: '1' }), /no field "script"/);
    assert.match(await chat.say({}), /code must be a string/);
    assert.match(await chat.say({ ask: [] }), /No script is waiting/);
    assert.equal(await chat.say({ code: '6 * 7', lang: null, ask: [] }), '42');
  });

  test("every kind of the SDK's tools works, and a failure throws in the script", async () => {
    const number = { type: 'object', properties: { n: { type: 'number', default: 4 } } };
    const tools = {
      'json.schema': sdk.dynamicTool({ inputSchema: sdk.jsonSchema(number), execute: ({ n }) => n }),
      old: sdk.tool({ inputSchema: z3.object({ n: z3.number() }), outputSchema: z3.object({ twice: z3.number() }), execute: ({ n }) => ({ twice: 2 * n }) }),
      even: sdk.tool({ inputSchema: z.object({ n: z.number().refine((n) => n % 2 === 0, 'must be even') }), execute: () => 'made' }),
      scaled: sdk.tool({ inputSchema: z.object({ n: z.number().transform((n) => 100 * n) }), execute: () => 'made' }),
      streams: sdk.tool({ inputSchema: z.object({}), execute: async function* () { yield* ['working', 'done']; } }),
      mcp: sdk.dynamicTool({ inputSchema: z.object({}), execute: () => ({ isError: true, content: [{ type: 'text', text: 'no such row' }] }) }),
      stamped: sdk.tool({ inputSchema: z.object({ id: z.string().default(() => crypto.randomUUID()) }), execute: () => 'made' }),
      plain: ({ n }) => n + 1,
    };
    const chat = new Chat(await codeTool(tools));
    assert.match(chat.tool.description, /twice: number/);
    const all = '(await Promise.all([tools.json.schema({}), old({n: 2}).then((r) => r.twice), streams(), plain({n: 1})])).join()';
    assert.equal(await chat.say(all), '"4,4,done,2"');
    assert.match(await chat.say('await even({n: 1})'), /error: .*args\.n: must be even/);
    assert.match(await chat.say('await scaled({n: 1})'), /error: .*would change args\.n/);
    assert.match(await chat.say('await stamped()'), /error: .*the default of args\.id changes/);
    assert.match(await chat.say('await mcp()'), /error: .*no such row/);
  });

  test('a tool gets the context, the messages and an id of its own', async () => {
    const seen = [];
    const look = sdk.tool({ inputSchema: z.object({}), execute: (_, run) => void seen.push(run) });
    await new Chat(await codeTool({ look }), withContext({ user: 'ann' })).say('await look(); await look()');
    assert.deepEqual(seen.map(contextOf), [{ user: 'ann' }, { user: 'ann' }]);
    assert.notEqual(seen[0].toolCallId, seen[1].toolCallId);
    assert.equal(seen[0].messages[0].content, 'Go on.');
  });

  test('a script that is aborted stops its tools, and keeps what it spent', async () => {
    const { refunds, tools } = shop();
    const stopper = new AbortController();
    let signal;
    const hang = sdk.tool({ inputSchema: z.object({}), execute: (_, run) => new Promise(() => ((signal = run.abortSignal), stopper.abort())) });
    const tool = await codeTool({ ...tools, hang }, { policy: `${ONCE}\nallow call hang`, conversation: 'c' });
    const output = await tool.execute({ code: 'await refund({amount: 1}); await hang()' }, { toolCallId: 'a', messages: [], abortSignal: stopper.signal });
    assert.match(output.text, /was stopped/);
    assert.ok(signal.aborted);
    assert.match(await new Chat(tool).say('await refund({amount: 2})'), /denied/);
    assert.deepEqual(refunds, [1]);
  });

  test("the application's mistakes are errors at construction", async () => {
    const { tools } = shop();
    await assert.rejects(codeTool(tools, { policy: 'allow call refnd' }), PolicyError);
    const refused = (message, ...args) => assert.rejects(codeTool(...args), (error) => error instanceof HutchError && message.test(error.message));
    await refused(/no "polcy"/, tools, { polcy: '' });
    await refused(/no "polcy"/, tools, { polcy: () => '', tenant: 't' });
    await refused(/say whose run it is/, tools, { policy: () => '' });
    await refused(/state is not an option/, tools, { state: 'file' });
    await refused(/idleSeconds/, tools, { idleSeconds: 0 });
    await refused(/store must have/, tools, { store: {} });
    await refused(/plain object/, [tools.refund]);
    for (const unread of [Promise.resolve({ policy: '' }), Object.create({ policy: '' }), null]) await refused(/plain object/, tools, unread);
    await refused(/ask call refund/, shop({ requireApproval: true }).tools);
    await refused(/tool with execute/, { inBrowser: sdk.tool({ inputSchema: z.object({}) }) });
    await refused(/jsonSchema\(\)/, { bare: { inputSchema: { type: 'object' }, execute() {} } });
  });
});

describe('conversations', () => {
  for (const how of ['generate', 'stream']) {
    test(`each has its own variables, files and budgets (${how})`, async () => {
      const tool = await codeTool(shop().tools, { policy: ONCE, files: { 'a.txt': 'first' } });
      const [ann, bob] = [new Chat(tool, {}, how), new Chat(tool, {}, how)];
      const look = '[typeof mine, require("fs").readFileSync("a.txt", "utf8"), await refund({amount: 1}).catch((e) => e.code)].join()';
      await ann.say('const mine = await refund({amount: 1}); require("fs").writeFileSync("a.txt", "changed")');
      assert.equal(await bob.say(look), '"undefined,first,refund 2"');
      assert.equal(await ann.say(look), '"string,changed,DENIED"');
    });
  }

  test('two that start from the very same array are apart', async () => {
    const [tools, messages] = [{ run_code: await codeTool({}) }, [{ role: 'user', content: 'Go.' }]];
    const settings = () => ({ model: scripted('globalThis.runs = (globalThis.runs ?? 0) + 1'), tools, messages, stopWhen: sdk.stepCountIs(2) });
    const texts = [sdk.generateText, sdk.generateText, sdk.streamText, sdk.streamText].map(async (start) => (await start(settings())).text);
    assert.deepEqual(await Promise.all(texts), ['1', '1', '1', '1']);
  });

  test('the scripts of one response share a sandbox, and its budget', async () => {
    const { refunds, tools } = shop();
    await new Chat(await codeTool(tools, { policy: ONCE })).say(['await refund({amount: 1})', 'await refund({amount: 2})']);
    assert.deepEqual(refunds, [1]);
  });

  test("it lasts through useChat's messages, converted with or without the tools", async () => {
    const tools = { run_code: await codeTool({}) };
    const first = sdk.streamText({ model: scripted('var kept = 42'), tools, prompt: 'Go.' });
    let message;
    for await (message of sdk.readUIMessageStream({ stream: first.toUIMessageStream() }));
    for (const conversion of [{ tools }, {}]) {
      const chat = new Chat(tools.run_code);
      chat.messages = await sdk.convertToModelMessages(JSON.parse(JSON.stringify([message])), conversion);
      assert.equal(await chat.say('kept'), '42');
    }
  });

  test('tenants are apart even with one conversation id, and each has its rules', async () => {
    const tool = await codeTool(shop().tools, {
      tenant: (run) => contextOf(run).user,
      conversation: 'the same',
      policy: 'allow call refund if amount <= $most',
      context: async (run) => ({ most: contextOf(run).most }),
    });
    assert.match(tool.description, /More rules apply/);
    const as = (user, most) => new Chat(tool, withContext({ user, most }));
    assert.equal(await as('ann', 10).say('var mine = await refund({amount: 9}); mine'), '"refund 1"');
    assert.equal(await as('bob', 5).say('typeof mine + await refund({amount: 9}).catch((e) => e.code)'), '"undefinedDENIED"');
    assert.equal(await as('ann', 10).say('mine'), '"refund 1"');
    assert.match(await as(undefined, 10).say('mine'), /tenant must be a string/);
  });

  test("another tenant's messages do not reach their sandbox", async () => {
    const tool = await codeTool({}, { tenant: (run) => contextOf(run).user });
    const [ann, bob] = ['ann', 'bob'].map((user) => new Chat(tool, withContext({ user })));
    await ann.say('var mine = 1');
    bob.messages = ann.messages;
    assert.match(await bob.say('typeof mine'), /"undefined"$/);
  });

  test('a policy function that gives nothing allows nothing', async () => {
    const { refunds, tools } = shop();
    assert.match(await new Chat(await codeTool(tools, { tenant: 't', policy: () => undefined })).say('await refund({amount: 1})'), /must return a string/);
    assert.deepEqual(refunds, []);
  });

  test('an idle sandbox is released and the model is told, but a paused one is kept', async (t) => {
    const tool = await codeTool(shop().tools, { policy: ASKS, idleSeconds: 600 });
    const [idle, paused] = [new Chat(tool), new Chat(tool)];
    await idle.say('var mine = 1');
    await paused.say('await refund({amount: 6000})', askAsTold);
    const now = Date.now;
    t.after(() => mock.restoreAll());
    mock.method(Date, 'now', () => now() + 601_000);
    assert.match(await idle.say('typeof mine'), /^note: This is a new sandbox.*\n"undefined"$/);
    assert.equal(await paused.answer({ approved: true }), '"refund 1"');
  });

  test('what is damaged in a store is an error, and not a new budget', async () => {
    const store = new Map();
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ONCE, store }));
    await chat.say('await refund({amount: 1})');
    const [[key, data]] = store;
    for (const damaged of [data.subarray(0, -5), 'text', new Uint8Array()]) {
      store.set(key, damaged);
      assert.match(await chat.say('await refund({amount: 2})'), /damaged|cut short/);
    }
    assert.deepEqual(refunds, [1]);
  });
});

describe('approval', () => {
  const TWO = 'await Promise.allSettled([6000, 7000].map((amount) => refund({amount}))).then((all) => all.map((each) => each.value ?? each.reason.message).join())';

  for (const how of ['generate', 'stream']) {
    test(`a person sees the call itself, and the script goes on in another process's tool (${how})`, async () => {
      const { refunds, tools } = shop();
      const kept = new Map();
      const store = { get: async (key) => kept.get(key), set: async (key, data) => kept.set(key, Buffer.from(data)) };
      const chat = new Chat(await codeTool(tools, { policy: ASKS, store }), {}, how);
      await chat.say('for (const amount of [1, 6000, 7000]) await refund({amount}); "all done"', askAsTold);
      assert.deepEqual(chat.requests[0].toolCall.input.ask.map(({ tool, args }) => [tool, args]), [['refund', '{"amount":6000}']]);
      assert.deepEqual(refunds, [1]);

      chat.tool = await codeTool(tools, { policy: ASKS, store });
      await chat.answer({ approved: true }, askAsTold);
      assert.deepEqual(refunds, [1, 6000]);
      assert.equal(await chat.answer({ approved: true }), '"all done"');
      assert.deepEqual(refunds, [1, 6000, 7000]);
    });
  }

  test('a rejected call throws in the script, with the reason', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ASKS }));
    await chat.say('await refund({amount: 6000}).catch((e) => e.message)', askAsTold);
    assert.match(await chat.answer({ approved: false, reason: 'too much' }, { ask: [] }), /rejected.*too much/);
    assert.deepEqual(refunds, []);
  });

  test('calls can be decided one by one', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ASKS }));
    await chat.say(TWO, (prompt) => askAsTold(prompt).ask.map((call) => ({ ask: [call] })));
    assert.match(await chat.answer([{ approved: false, reason: 'not this one' }, { approved: true }]), /not this one,refund 1/);
    assert.deepEqual(refunds, [7000]);
  });

  test('a new script stops the one that waits, unless it is of the same response', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ASKS }));
    assert.match(await chat.say(['await refund({amount: 6000})', 'await refund({amount: 1})']), /paused[^]*was not run/);
    assert.match(await chat.say('"next"'), /has been stopped.*\n"next"$/);
    assert.deepEqual(refunds, []);
  });

  test('a model that shows the person other arguments gets nothing', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ASKS }));
    await chat.say('await refund({amount: 9000})', (prompt) => ({ ask: [{ ...askAsTold(prompt).ask[0], args: '{"amount":9}' }] }));
    assert.match(await chat.answer({ approved: true }), /not exactly the calls/);
    assert.deepEqual(refunds, []);
  });

  test('an approval is used once, even if the request is sent again or its id is reused', async () => {
    const { refunds, tools } = shop();
    const chat = new Chat(await codeTool(tools, { policy: ASKS }));
    const asOne = (prompt) => ({ ...askAsTold(prompt), toolCallId: 'the same' });
    await chat.say('await refund({amount: 6000}); await refund({amount: 6000})', asOne);
    const retry = Object.assign(new Chat(chat.tool), { messages: [...chat.messages], requests: chat.requests });
    await chat.answer({ approved: true });
    assert.match(await retry.answer({ approved: true }), /not exactly the calls/);
    const input = askAsTold(chat.model.requests.at(-1).prompt);
    const output = await chat.tool.execute(input, { toolCallId: 'the same', messages: retry.messages.slice(0, -2) });
    assert.match(output.text, /Nobody approved/);
    assert.deepEqual(refunds, [6000]);
  });

  test('the model cannot approve its own call where the SDK is made not to ask', async () => {
    const { refunds, tools } = shop();
    const tool = await codeTool(tools, { policy: ASKS });
    const chats = isVersion6 ? [] : [() => undefined, { run_code: 'approved' }].map((toolApproval) => new Chat(tool, { toolApproval }));
    for (const chat of [...chats, new Chat({ ...tool, needsApproval: false })]) {
      assert.match(await chat.say('await refund({amount: 6000})', askAsTold), /Nobody approved/);
    }
    assert.deepEqual(refunds, []);
  });

  test("a tool's needsApproval holds inside a script, and grants nothing", async () => {
    const { refunds, tools } = shop({ needsApproval: true });
    const chat = new Chat(await codeTool(tools));
    await chat.say('await refund({amount: 1})', askAsTold);
    assert.deepEqual(refunds, []);
    assert.equal(await chat.answer({ approved: true }), '"refund 1"');
    assert.match(await new Chat(await codeTool(tools, { policy: '' })).say('await refund({amount: 1})'), /denied/);
  });

  test('onAsk decides in place, with no turn of the model', async () => {
    const chat = new Chat(await codeTool(shop().tools, { policy: ASKS, onAsk: async ({ args }) => args.amount < 7000 || 'too much' }));
    await chat.say(TWO);
    assert.match(resultsIn(chat.model.requests[1].prompt)[0], /^"refund 1,.*too much/);
  });
});
