// assert.throws, assert.rejects and their opposites.

const { AssertionError, failure } = require('assert/error');
const { checkType, coded, received, wrongType } = require('errors');

const NOTHING = Symbol('nothing was thrown');
const inspect = (value, options) => require('inspect').inspect(value, options);
const isErrorClass = (value) => value === Error || value.prototype instanceof Error;

function caught(action) {
  checkType(action, 'fn', 'function');
  try {
    action();
  } catch (error) {
    return error;
  }
  return NOTHING;
}

async function rejection(action) {
  const promise = typeof action === 'function' ? action() : action;
  if (typeof promise?.then !== 'function') {
    if (promise === action) throw wrongType('promiseFn', 'of type function or an instance of Promise', action);
    throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', `Expected instance of Promise to be returned from the "promiseFn" function but got ${received(promise)}.`);
  }
  try {
    await promise;
  } catch (error) {
    return error;
  }
  return NOTHING;
}

class Comparison {}

function propertiesMismatch(actual, expected) {
  const { explain } = require('assert/messages');
  if (typeof actual !== 'object' || actual === null) return explain(actual, expected, 'deepStrictEqual');
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  const matchesPattern = (key) => typeof actual[key] === 'string' && expected[key] instanceof RegExp && expected[key].test(actual[key]);
  if (keys.every((key) => matchesPattern(key) || (key in actual && require('util/deep-equal')(actual[key], expected[key], 'strict')))) return undefined;
  const [left, right] = [new Comparison(), new Comparison()];
  for (const key of keys) {
    if (key in actual) left[key] = actual[key];
    right[key] = matchesPattern(key) ? actual[key] : expected[key];
  }
  return explain(left, right, 'deepStrictEqual');
}

/** Why `actual` is not the error that `expected` describes, or undefined if it is. */
function mismatch(actual, expected) {
  if (expected instanceof RegExp) {
    return expected.test(String(actual)) ? undefined : `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected === 'object') return propertiesMismatch(actual, expected);
  if (typeof expected !== 'function') throw wrongType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  if (expected.prototype !== undefined && actual instanceof expected) return undefined;
  if (isErrorClass(expected)) {
    const start = `The error is expected to be an instance of "${expected.name}". Received `;
    if (!(actual instanceof Error)) return `${start}"${inspect(actual, { depth: -1 })}"`;
    return `${start}"${actual.constructor?.name || actual.name}"${actual.message ? `\n\nError message:\n\n${actual.message}` : ''}`;
  }
  const verdict = expected.call({}, actual);
  if (verdict === true) return undefined;
  const who = expected.name ? `"${expected.name}" ` : '';
  return `The ${who}validation function is expected to return "true". Received ${inspect(verdict)}${actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : ''}`;
}

function expectError(operator, noun, actual, expected, message) {
  if (typeof expected === 'string') {
    if ((actual?.message ?? actual) === expected) {
      const what = typeof actual === 'object' ? 'error message' : 'error';
      throw coded(TypeError, 'ERR_AMBIGUOUS_ARGUMENT', `The "error/message" argument is ambiguous. The ${what} "${expected}" is identical to the message.`);
    }
    [expected, message] = [undefined, expected];
  }
  if (actual === NOTHING) {
    const text = `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`;
    throw new AssertionError({ actual: undefined, expected, operator, message: text });
  }
  const reason = expected ? mismatch(actual, expected) : undefined;
  if (reason) throw failure({ actual, expected, operator }, [message], () => reason);
}

function expectNoError(operator, noun, actual, expected, message) {
  if (actual === NOTHING) return;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && mismatch(actual, expected)) throw actual;
  throw new AssertionError({ actual, expected, operator, message: `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${actual?.message}"` });
}

module.exports = {
  throws: (action, expected, message) => expectError('throws', 'exception', caught(action), expected, message),
  rejects: async (action, expected, message) => expectError('rejects', 'rejection', await rejection(action), expected, message),
  doesNotThrow: (action, expected, message) => expectNoError('doesNotThrow', 'exception', caught(action), expected, message),
  doesNotReject: async (action, expected, message) => expectNoError('doesNotReject', 'rejection', await rejection(action), expected, message),
};
