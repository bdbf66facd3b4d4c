// The packed package, installed in an empty folder: under Vite in Chromium, and with both versions of the AI SDK.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { build, createServer } from 'vite';
import { launch, serve, visit } from './browser.mjs';

const JS = fileURLToPath(new URL('../..', import.meta.url));
const OLDER_SDK = 'ai@6.0.347';
const app = mkdtempSync(join(tmpdir(), 'hutch-app-'));
const vite = { root: app, configFile: false, logLevel: 'error' };
let browser;

const MAIN = `
  import { replay, Sandbox } from 'hutch';

  async function main() {
    const box = await Sandbox.create({
      tools: { double: ({ n }) => 2 * n },
      policy: 'allow call double if n < 100\\nlimit call double to 2 calls\\nallow fetch GET ' + location.href,
      limits: { cpuSeconds: 2 },
    });
    const seen = [];
    const run = async (code, lang) => seen.push(await box.run(code, { lang }).then(({ value, stdout, error }) => error ?? value ?? stdout));
    await run('[await double({n: 21}), await double({n: 100}).catch((e) => e.code)]');
    await run('tool double --n 4 | jq ". + 1" | tee kept', 'sh');
    await run('const n: number = 1234.5; require("path").join("a", n.toLocaleString("de"))');
    await box.files.write('url', location.href);
    await run('curl -s $(cat url) | head -c 15; for more in x " -b a=1"; do curl -s $(cat url)$more; echo -n " $?"; done', 'sh');
    // jq cannot be asked to stop, so this is a hard stop.
    seen.push((await box.run('jq -n "last(range(1e12))"', { lang: 'sh' })).status);
    await run('[require("fs").readFileSync("kept", "utf8"), await double({n: 1}).catch((e) => e.code)]');
    seen.push((await replay(await box.save())).map(({ status }) => status).join());
    return seen;
  }

  main().then(JSON.stringify, String).then((text) => document.body.append(Object.assign(document.createElement('output'), { textContent: text })));`;

function run(folder, program, ...args) {
  // With that variable, a test file would report to this runner in its private format.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const done = spawnSync(program, args, { cwd: folder, env, encoding: 'utf8', timeout: 300_000 });
  assert.equal(done.status, 0, done.error ?? done.stdout + done.stderr);
  return done.stdout;
}

const install = (...args) => run(app, 'npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', ...args);
const write = (name, text) => writeFileSync(join(app, name), text);

before(async () => {
  write('package.json', '{"type": "module"}');
  install(`./${run(JS, 'npm', 'pack', '--silent', '--pack-destination', app).trim()}`);
  write('index.html', '<!doctype html><link rel="icon" href="data:,"><script type="module" src="./main.js"></script>');
  write('main.js', MAIN);
  for (const name of ['ai.test.mjs', 'scripted-model.mjs']) copyFileSync(join(JS, 'test', name), join(app, name));
  browser = await launch();
});

after(async () => {
  await browser?.close();
  rmSync(app, { recursive: true });
});

async function check(url) {
  const { page, problems } = await visit(browser, url);
  const expected = [[42, 'DENIED'], '9\n', 'a/1.234,5', '<!doctype html> 7 56', 'limit', ['9\n', 'DENIED'], 'ok,ok,ok,ok,limit,ok'];
  assert.equal(await page.textContent('output'), JSON.stringify(expected));
  await page.close();
  assert.deepEqual(problems, []);
}

test('a Vite build runs in Chromium, with no configuration', async (t) => {
  await build(vite);
  const scripts = readdirSync(join(app, 'dist/assets')).filter((name) => name.endsWith('.js'));
  for (const name of scripts) assert.ok(!readFileSync(join(app, 'dist/assets', name), 'utf8').includes(';base64,'), `${name} has a part inlined`);
  const server = await serve(join(app, 'dist'));
  t.after(server.close);
  await check(server.url);
});

test("so does Vite's development server", async (t) => {
  const server = await createServer({ ...vite, server: { host: '127.0.0.1', port: 0, watch: null } });
  t.after(() => server.close());
  await server.listen();
  await check(server.resolvedUrls.local[0]);
});

test("the AI SDK's page of the manual runs, and its types hold", (t) => {
  const links = ['ai', 'zod'].map((name) => join(app, 'node_modules', name));
  for (const link of links) symlinkSync(link.replace(app, JS), link);
  t.after(() => links.forEach((link) => rmSync(link)));
  const blocks = [...readFileSync(join(JS, '../docs/ai-sdk.md'), 'utf8').matchAll(/^```js\n(.*?)^```$/gms)].map((block) => block[1]).join('\n');

  write('manual.mjs', `
    import { askAsTold, scripted } from './scripted-model.mjs';
    const script = 'await stripe.refund({charge: "ch_1", amount: 9000})';
    const model = scripted(script, askAsTold, script);
    ${blocks}
    console.log(refused.text, done.text);`);
  assert.match(run(app, 'node', 'manual.mjs'), /^\{"ask":.*"tool":"stripe.refund".*9000[^]*denied by the rule[^]* "re_ch_1"\n$/);

  write('manual.ts', `
    declare const model: import('ai').LanguageModel;
    ${blocks}
    // @ts-expect-error: the context is missing
    new ToolLoopAgent({ model, tools: { run_code: perUser } });
    // @ts-expect-error: no such option
    await codeTool({ plain: ({ n }) => n }, { polcy: '' });`);
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
  run(app, 'node', join(JS, 'node_modules/typescript/bin/tsc'), ...flags, 'manual.ts');
});

test(`the tool works with ${OLDER_SDK} too`, () => {
  install(OLDER_SDK, `zod@${JSON.parse(readFileSync(join(JS, 'package.json'), 'utf8')).devDependencies.zod}`);
  assert.match(run(app, 'node', '--test-reporter=tap', 'ai.test.mjs'), /^# pass [1-9]/m);
});
