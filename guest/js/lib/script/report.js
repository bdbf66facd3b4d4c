// Ends a run that has failed, and says why.

const core = binding('core');
const { readPlace, describePlace } = require('script/places');

const MOST_PLACES = 5;
const MOST_CAUSES = 3;
const EXIT_NEVER_SETTLED = 13; // as in Node

function headline(error) {
  if (!(error instanceof Error)) return `Uncaught ${require('inspect').inspect(error)}`;
  const name = error.name === 'Error' ? (error.constructor?.name ?? 'Error') : error.name;
  return error.message ? `${name}: ${error.message}` : `${name}`;
}

function placesOf(error, script) {
  const frames = typeof error?.stack === 'string' ? error.stack.split('\n').filter((line) => line.startsWith('    at ')) : [];
  const places = frames.map(readPlace).filter(Boolean);
  const distinct = places.filter((place, i) => places.findIndex((other) => other.file === place.file && other.line === place.line) === i);
  return distinct.slice(0, MOST_PLACES).map((place) => `\n    at ${describePlace(place, script)}`);
}

function describe(error, script) {
  let text = headline(error) + placesOf(error, script).join('');
  if (error instanceof AggregateError && Array.isArray(error.errors)) {
    for (const each of error.errors.slice(0, MOST_CAUSES)) text += `\nIncluding ${headline(each)}`;
  }
  let cause = error instanceof Error ? error.cause : undefined;
  for (let count = 0; cause !== undefined && count < MOST_CAUSES; count++, cause = cause?.cause) {
    text += `\nCaused by ${headline(cause).replace(/^Uncaught /, '')}${placesOf(cause, script)[0] ?? ''}`;
  }
  return text;
}

function fail(text, status, isLimit) {
  if (core.script().isProgram) core.write(2, `${text}\n`);
  (isLimit ? core.failAtLimit : core.fail)(text);
  core.exit(status);
}

/** `promise` is given if the error is its unhandled rejection. */
function uncaught(error, promise) {
  const overflowed = error instanceof RangeError && error.message === 'Maximum call stack size exceeded';
  require('script/hints').forError(error, promise !== undefined);
  if (overflowed) core.note('The script reached the stack depth limit, of over 10,000 calls. Look for endless recursion, or use a loop.');
  fail(describe(error, core.script()), 1, overflowed || (error instanceof RangeError && error.code === 'TOO_BIG'));
}

function neverSettled() {
  fail('The script awaits a promise that nothing will ever resolve: no timer or call is outstanding.', EXIT_NEVER_SETTLED, false);
}

module.exports = { uncaught, neverSettled };
