import { PolicyError, Sandbox } from 'hutch';
import { byId, element, withCode } from './dom.js';
import { Editor } from './editor.js';
import { EXAMPLES, type Example, type Language } from './examples.js';
import { Runner } from './runner.js';
import { optionsFor, TOOLS } from './world.js';

const CHECK_AFTER_MS = 250;

const runner = new Runner();
const script = new Editor(byId('script'), 'Script');
const policy = new Editor(byId('policy'), 'Policy', checkSoon);
/** The examples as they were left, edits and all. */
const drafts = EXAMPLES.map((example) => ({ ...example }));
let shown: Example = drafts[0]!;
let checkTimer: number | undefined;

function checkSoon(): void {
  clearTimeout(checkTimer);
  checkTimer = setTimeout(() => void check(), CHECK_AFTER_MS);
}

/** A sandbox cannot be made from a policy with a mistake, so making one is the check. */
async function check(): Promise<void> {
  const { text } = policy;
  const outcome = await Sandbox.create(optionsFor(text))
    .then((box) => box.describe().finally(() => box.close()))
    .catch((problem: Error) => problem);
  if (text !== policy.text) return;
  const message = typeof outcome === 'string' ? '' : outcome.message.split('\n')[0]!.replace(/^policy line/, 'Line');
  if (outcome instanceof PolicyError) policy.mark(outcome.line, outcome.column, message);
  else policy.mark(0, 0, '');
  byId('mistake').replaceChildren(...(message ? withCode(message) : []));
  byId('description').textContent = typeof outcome === 'string' ? outcome : 'Nothing, until the policy is mended.';
}

function open(example: Example): void {
  shown = example;
  runner.clear();
  script.load(example.code, example.lang);
  policy.load(example.policy, 'policy');
  byId('lesson').textContent = example.lesson;
  byId('mistake').replaceChildren();
  byId('languages').querySelector<HTMLInputElement>(`[value=${example.lang}]`)!.checked = true;
  checkSoon();
}

function run(): void {
  void runner.run(script.text, shown.lang, policy.text);
}

for (const draft of drafts) {
  const radio = element('input', { type: 'radio', name: 'example', autocomplete: 'off' });
  radio.checked = draft === shown;
  radio.onchange = () => {
    Object.assign(shown, { code: script.text, policy: policy.text });
    open(draft);
  };
  byId('examples').append(element('label', {}, radio, draft.name));
}

for (const [name, { description, inputSchema }] of Object.entries(TOOLS)) {
  const fields = inputSchema.required.join(', ');
  byId('tools').append(element('li', { title: description }, element('code', {}, name, element('span', {}, fields ? `({${fields}})` : '()'))));
}

byId('languages').onchange = ({ target }) => script.setLanguage((shown.lang = (target as HTMLInputElement).value as Language));
byId('run').onclick = run;
byId('stop').onclick = () => void runner.stop();
byId('replay').onclick = () => void runner.replay();
addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) run();
});

open(shown);
