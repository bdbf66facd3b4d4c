// Ends a run that has failed, and says why.

const core = binding('core');
const { describePlace, placesIn, sourceOf } = require('script/places');

const MOST_PLACES = 5;
const MOST_CAUSES = 3;
const EXIT_NEVER_SETTLED = 13; // as in Node
const EXIT_LISTENER_FAILED = 7;
const LONGEST_LINE = 200;

// process/life.js puts itself here once the script listens to `process`.
const hooks = { process: undefined };

function headline(error) {
  if (!(error instanceof Error)) return `Uncaught ${require('inspect').inspect(error)}`;
  const name = error.name === 'Error' ? (error.constructor?.name ?? 'Error') : error.name;
  return error.message ? `${name}: ${error.message}` : `${name}`;
}

function placesOf(error, script) {
  const places = placesIn(error);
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

/** The line at fault, with a mark under the place. */
function pointAt(error) {
  const [place] = placesIn(error);
  const line = place && sourceOf(place.file)?.split('\n', place.line)[place.line - 1]?.trimEnd();
  if (!line) return '';
  const shown = line.length > LONGEST_LINE ? '' : `${line}\n${line.slice(0, place.column - 1).replace(/[^\t]/g, ' ')}^\n`;
  return `${place.file}:${place.line}\n${shown}\n`;
}

function fail(text, status, isLimit, preamble = '') {
  const { isProgram, isCommand } = core.script();
  try {
    status = hooks.process?.fail(status) ?? status;
  } finally {
    if (isProgram) core.write(2, `${preamble}${text}\n`);
    if (!isCommand && status !== 0) (isLimit ? core.failAtLimit : core.fail)(text);
    core.exit(status);
  }
}

/** `promise` is given if the error is its unhandled rejection. */
function uncaught(error, promise) {
  let status = 1;
  try {
    if (hooks.process?.rescue(error, promise)) return;
  } catch (another) {
    if (promise) return void uncaught(another);
    [error, status] = [another, EXIT_LISTENER_FAILED];
  }
  const script = core.script();
  const overflowed = error instanceof RangeError && error.message === 'Maximum call stack size exceeded';
  const isLimit = (overflowed && !script.isProgram) || (error instanceof RangeError && error.code === 'TOO_BIG');
  require('script/hints').forError(error, promise !== undefined);
  if (overflowed) core.note('The script reached the stack depth limit, of over 10,000 calls. Look for endless recursion, or use a loop.');
  if (!script.isProgram) fail(describe(error, script), status, isLimit);
  else fail(error instanceof Error ? require('inspect').inspect(error) : headline(error), status, isLimit, pointAt(error));
}

function neverSettled() {
  fail('The script awaits a promise that nothing will ever resolve: no timer or call is outstanding.', EXIT_NEVER_SETTLED, false);
}

module.exports = { hooks, uncaught, neverSettled };
