// Drives the page that `make playground` builds.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, afterEach, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { launch, serve, visit } from './browser.mjs';

let browser, server, page, problems;

before(async () => {
  server = await serve(fileURLToPath(new URL('../../../build/playground', import.meta.url)), '/some/folder/');
  browser = await launch();
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(problems, []);
});

after(async () => {
  await browser?.close();
  server.close();
});

async function open(example, options) {
  ({ page, problems } = await visit(browser, server.url, options));
  if (example) await pick(example);
}

const pick = (name) => page.getByRole('radio', { name, exact: true }).check();
const button = (name) => page.getByRole('button', { name, exact: true });
const editor = (name) => page.getByRole('textbox', { name });
const settled = () => page.locator('body:not([data-phase=running], [data-phase=replaying])').waitFor();
const output = () => page.textContent('#output');
const status = () => page.getByRole('status').textContent();
const verdicts = async () => (await page.locator('.verdict').allTextContents()).join(' ');

async function press(name) {
  await button(name).click();
  await settled();
}

async function write(name, text) {
  await editor(name).focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.press('Delete');
  await page.keyboard.insertText(text);
}

async function run(code, policy) {
  await write('Script', code);
  if (policy !== undefined) await write('Policy', policy);
  await press('Run');
}

test('a run has a call allowed, one denied and one approved, and is replayed', async () => {
  await open();
  assert.equal(await page.evaluate('crossOriginIsolated'), false);
  await press('Run');
  assert.equal(await verdicts(), 'allowed allowed denied waiting');
  assert.match(await page.textContent('#calls'), /amount is 900, so amount <= 500 is false/);
  assert.equal(await output(), 'A-17 refunded $25 to ada@example.com\nB-42 DENIED\n');
  assert.ok(await button('Replay').isDisabled());

  await press('Approve');
  assert.equal(await verdicts(), 'allowed allowed denied approved');
  assert.match(await output(), /B-42 DENIED\nC-08 refunded \$120 to omar@example.com\n/);

  await press('Replay');
  assert.match(await status(), /the very same output/);
  assert.equal(await verdicts(), 'allowed allowed denied approved');
});

test('a call is rejected by keyboard alone, and a paused run can be stopped', async () => {
  await open();
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.and(page.locator(':focus')).count()); presses++) {
      assert.ok(presses < 10, 'Tab never gets there');
      await page.keyboard.press('Tab');
    }
  };
  await tabTo(editor('Script'));
  await page.keyboard.press('Control+Enter');
  await button('Reject').waitFor();
  await page.keyboard.press('Enter'); // decides nothing
  await tabTo(button('Reject'));
  await page.keyboard.press('Enter');
  await settled();
  assert.equal(await verdicts(), 'allowed allowed denied rejected');
  assert.match(await output(), /C-08 REJECTED/);

  await page.keyboard.press('Enter'); // the focus is back on Run
  await button('Reject').waitFor();
  await press('Stop');
  assert.equal(await status(), 'Stopped by you.');
  assert.doesNotMatch(await verdicts(), /waiting|approved/);
});

test('a replay gives the same time and chance, which a second run does not', async () => {
  await open('Replay a run');
  await press('Run');
  const first = await output();
  assert.match(first, /^\d{4}-.*Z \w+@example.com [\da-f]{8}\n$/);
  await press('Replay');
  assert.equal(await output(), first);
  await press('Run');
  assert.notEqual(await output(), first);
});

test('the other examples do what they say, and keep their edits', async () => {
  await open();
  for (const [name, expected, printed] of [
    ['Stop a leak', 'allowed denied allowed denied', /^sent to team@example.com\nDENIED\nDENIED/],
    ['Keep a budget', 'allowed denied allowed allowed denied', /"fulfilled","rejected"/],
    ['Use the shell', 'allowed allowed denied', /3 \/pay\n +1 \/login\nTakings: €1978\nThe key stays secret/],
  ]) {
    await pick(name);
    assert.equal(await verdicts(), '');
    await press('Run');
    assert.equal(await verdicts(), expected);
    assert.match(await output(), printed);
  }
  await write('Script', 'const n: number = 6; n * 7');
  await pick('JavaScript');
  await pick('Stop a leak');
  await pick('Use the shell');
  await press('Run');
  assert.equal(await output(), '42');
});

test('during an endless loop the page stays alive, and Stop or the limit ends it', async () => {
  await open('Loop for ever');
  // It computes nothing between its waits, so only Stop can end it, however slow the machine.
  await write('Script', 'console.log("Here I go."); await new Promise((wake) => setTimeout(wake, 50_000))');
  await button('Run').click();
  await page.locator('#output', { hasText: 'Here I go.' }).waitFor();
  await press('Stop');
  assert.equal(await status(), 'Stopped by you.');

  // The page itself presses Stop, a few frames into the loop. If the loop held its thread, the limit would come first.
  await write('Script', 'console.log("Busy."); while (true) {}');
  await page.evaluate(`{
    let frames = 0;
    const watch = () => (document.getElementById('output').textContent.includes('Busy.') && ++frames > 3 ? document.getElementById('stop').click() : requestAnimationFrame(watch));
    void watch();
  }`);
  await press('Run');
  assert.equal(await status(), 'Stopped by you.');

  await press('Run');
  assert.match(await output(), /Busy\.\n.*CPU time limit/);
  await run('6 * 7');
  assert.equal(await output(), '42');
});

test('another example can be picked in mid-run, and floods are cut short', async () => {
  await open('Loop for ever');
  await button('Run').click();
  await page.locator('#output', { hasText: 'Here I go.' }).waitFor();
  await pick('Keep a budget');
  await run('for (;;) console.log("flood".repeat(20))');
  assert.match(await status(), /Stopped at a limit/);
  assert.ok((await output()).length < 17_000);
  await run('for (let i = 0; i < 300; i++) await charges.list().catch(() => {})');
  assert.equal(await page.locator('.verdict').count(), 200);
  assert.equal(await page.textContent('#tally'), '300 denied');
});

test("a policy's mistake is shown where it is, and nothing runs until it is mended", async () => {
  await open();
  await run('await charges.list()', '# é😀\nallow call charges.refund if id == "😀" and amuont < 5');
  assert.match(await status(), /Nothing ran/);
  await page.getByRole('alert').filter({ hasText: /^Line 2.*no field amuont; did you mean amount\?$/ }).waitFor();
  assert.equal(await page.textContent('.cm-lintRange-error'), 'amuont');

  await write('Policy', 'allow call charges.l*');
  await page.locator('#description', { hasText: 'allow call charges.l*' }).waitFor({ state: 'attached' });
  assert.equal(await page.textContent('#mistake'), '');
  await press('Run');
  assert.equal(await verdicts(), 'allowed');
});

test('what scripts and policies say stays text', async () => {
  await open();
  const html = '<img src=x onerror=alert(1)><b>bold</b>`<i>quoted</i>`&amp;';
  const policy = `allow call mail.send if to == "a"\nask call mail.send if text != ${JSON.stringify(html)}\nallow call charges.refund`;
  const markup = () => page.locator('main :is(img:not(.cm-widgetBuffer), b, i)').count();
  await run(
    `const html = ${JSON.stringify(html)}; console.log(html); console.error(html);
     await Promise.allSettled([mail.send({to: html, text: ""}), charges.refund({id: html, amount: 1})]);
     await mail.send({to: "a", text: html + "\\u202e" + "long".repeat(200) + "end"});
     throw new Error(html)`,
    policy,
  );
  assert.equal(await verdicts(), 'denied allowed waiting');
  const calls = await page.locator('.what').allTextContents();
  assert.ok(calls.every((text) => text.includes(html)));
  assert.match(calls[2], /\\u\{202e\}(long){200}end/);
  assert.equal(await markup(), 0);
  await press('Approve');
  assert.ok((await output()).split(html).length > 3);
  await write('Policy', 'allow call <b>bold</b>');
  await page.getByRole('alert').filter({ hasText: /Line 1/ }).waitFor();
  assert.equal(await markup(), 0);
});

test('a request that the policy allows still does not leave the page', async () => {
  await open();
  await run(`await fetch("${server.url}index.html")`, `allow fetch ${server.url}**`);
  assert.match(await output(), /the playground has no network/);
  assert.equal(await verdicts(), 'denied');
});

test('the code that the page offers to copy works', async () => {
  await open();
  const code = await page.textContent('#adopt pre');
  assert.match(execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd: new URL('../..', import.meta.url), encoding: 'utf8' }), /refunded 25 of ch_2/);
});

for (const [colorScheme, width] of [['light', 1280], ['dark', 320]]) {
  test(`axe finds no fault, and nothing overflows (${colorScheme}, ${width} wide)`, async () => {
    await open(undefined, { colorScheme, viewport: { width, height: 800 } });
    await press('Run');
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate('axe.run({preload: false})');
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join()}`), []);
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), width);
  });
}
