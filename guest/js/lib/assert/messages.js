// The messages that node:assert writes for a failed comparison.

const { inspect } = require('inspect');
const diff = require('util/diff');

const HEADINGS = {
  strictEqual: 'Expected values to be strictly equal:',
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
};
const SHORT_PAIR = 12;
const CONTEXT_LINES = 5;
const LINE_WIDTH = 80;

const isReference = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function';
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

/** One property a line. An error is shown without its stack. */
function show(value) {
  if (value instanceof Error) {
    const copy = Object.assign(Object.create(Object.getPrototypeOf(value)), value);
    for (const key of ['message', 'cause']) if (Object.hasOwn(value, key)) Object.defineProperty(copy, key, { value: value[key] });
    value = Object.defineProperty(copy, 'stack', { value: '' });
  }
  return inspect(value, { compact: false, customInspect: false, depth: 1000, maxArrayLength: Infinity, sorted: true, getters: true });
}

/** Long stretches that both sides share are shortened. */
function lineDiff(actualLines, expectedLines, ignoreCommas) {
  const same = (a, b) => a === b || (ignoreCommas && (a === `${b},` || b === `${a},`));
  const lines = [];
  let skipped = false;
  let shared = [];
  for (const [operation, line] of diff(actualLines, expectedLines, same)) {
    if (operation === 0) {
      shared.push(`  ${line}`);
      continue;
    }
    if (shared.length > CONTEXT_LINES + 2) {
      shared = [...shared.slice(0, CONTEXT_LINES), '...', shared.at(-1)];
      skipped = true;
    }
    lines.push(...shared.splice(0), `${operation > 0 ? '+' : '-'} ${line}`);
  }
  return `${skipped ? '... Skipped lines\n' : ''}\n${[...lines, ...shared.slice(0, CONTEXT_LINES)].join('\n')}`;
}

function pointer(actual, expected) {
  if (actual.length + expected.length > LINE_WIDTH) return '';
  let at = 0;
  while (at < actual.length && actual[at] === expected[at]) at++;
  return at >= 3 && at < actual.length ? `\n${' '.repeat(at + 2)}^` : '';
}

function difference(actual, expected, operator, custom) {
  const [left, right] = [show(actual), show(expected)];
  const references = isReference(actual) && isReference(expected);
  const heading = custom ?? (operator === 'strictEqual' && references ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator]);
  const oneLine = !left.includes('\n') && !right.includes('\n');
  if (oneLine && !(isReference(actual) && typeof actual === 'object' && isReference(expected))) {
    const quotes = (typeof actual === 'string' ? 2 : 0) + (typeof expected === 'string' ? 2 : 0);
    if (left.length + right.length - quotes <= SHORT_PAIR && (actual !== 0 || expected !== 0)) return `${heading}\n\n${left} !== ${right}\n`;
    return `${heading}\n+ actual - expected\n\n+ ${left}\n- ${right}${pointer(left, right)}\n`;
  }
  if (left === right) return `${custom ?? 'Values have same structure but are not reference-equal:'}\n\n${left}\n`;
  return `${heading}\n+ actual - expected\n${lineDiff(left.split('\n'), right.split('\n'), isReference(actual))}\n`;
}

function sameness(actual, operator) {
  const heading = operator === 'notStrictEqual' && isReference(actual) ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
  const lines = show(actual).split('\n');
  if (lines.length === 1) return heading + (lines[0].length > 5 ? '\n\n' : ' ') + lines[0];
  return `${heading}\n\n${(lines.length > 50 ? [...lines.slice(0, 46), '...'] : lines).join('\n')}\n`;
}

/** `custom` is the script's own message, if it gave one. */
function explain(actual, expected, operator, custom) {
  if (HEADINGS[operator] && !operator.startsWith('not')) return difference(actual, expected, operator, custom);
  if (custom !== undefined) return custom;
  if (HEADINGS[operator]) return sameness(actual, operator);
  const [left, right] = [show(actual), show(expected)];
  if (operator === 'notDeepEqual' && left === right) return `Expected "actual" not to be loosely deep-equal to:\n\n${cut(left, 1024)}`;
  if (operator !== 'deepEqual' && operator !== 'notDeepEqual') return `${cut(left, 512)} ${operator} ${cut(right, 512)}`;
  const not = operator === 'deepEqual' ? '' : 'not ';
  return `Expected values ${not}to be loosely deep-equal:\n\n${cut(left, 512)}\n\nshould ${not}loosely deep-equal\n\n${cut(right, 512)}`;
}

module.exports = { explain };
