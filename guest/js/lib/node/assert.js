// node:assert.

const { AssertionError, failure } = require('assert/error');
const { coded, wrongType } = require('errors');

const inspect = (value) => require('inspect').inspect(value);
const deep = (mode) => (a, b) => require('util/deep-equal')(a, b, mode);
const loosely = (a, b) => a == b || (a !== a && b !== b); // eslint-disable-line eqeqeq

function falsyMessage() {
  const call = require('assert/call-text')();
  return call && `The expression evaluated to a falsy value:\n\n  ${call}\n`;
}

function check(values) {
  if (values[0]) return;
  const standard = values.length ? falsyMessage : () => 'No value argument passed to `assert.ok()`';
  throw failure({ actual: values[0], expected: true, operator: '==' }, values.slice(1), standard);
}

function comparing(operator, test, wanted) {
  return (...values) => {
    if (values.length < 2) throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
    const [actual, expected, ...said] = values;
    if (test(actual, expected) !== wanted) throw failure({ actual, expected, operator }, said);
  };
}

function matching(operator, wanted, complaint) {
  return (actual, expected, ...said) => {
    if (!(expected instanceof RegExp)) throw wrongType('regexp', 'an instance of RegExp', expected);
    if (typeof actual === 'string' && expected.test(actual) === wanted) return;
    throw failure({ actual, expected, operator }, said, () => {
      if (typeof actual !== 'string') return `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
      return `The input ${complaint} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`;
    });
  };
}

function fail(...said) {
  throw failure({ operator: 'fail' }, said.slice(0, 1), () => 'Failed');
}

function ifError(actual) {
  if (actual === null || actual === undefined) return;
  const what = typeof actual.message === 'string' ? actual.message || actual.constructor?.name : inspect(actual);
  throw new AssertionError({ actual, expected: null, operator: 'ifError', message: `ifError got unwanted exception: ${what}` });
}

function ok(...values) {
  check(values);
}

function strict(...values) {
  check(values);
}

module.exports = Object.assign(ok, {
  AssertionError,
  ok,
  fail,
  equal: comparing('==', loosely, true),
  notEqual: comparing('!=', loosely, false),
  deepEqual: comparing('deepEqual', deep('loose'), true),
  notDeepEqual: comparing('notDeepEqual', deep('loose'), false),
  deepStrictEqual: comparing('deepStrictEqual', deep('strict'), true),
  notDeepStrictEqual: comparing('notDeepStrictEqual', deep('strict'), false),
  strictEqual: comparing('strictEqual', Object.is, true),
  notStrictEqual: comparing('notStrictEqual', Object.is, false),
  partialDeepStrictEqual: comparing('partialDeepStrictEqual', deep('partial'), true),
  match: matching('match', true, 'did not match'),
  doesNotMatch: matching('doesNotMatch', false, 'was expected to not match'),
  ...require('assert/throws'),
  ifError,
  strict,
});
Object.assign(strict, ok, { equal: ok.strictEqual, notEqual: ok.notStrictEqual, deepEqual: ok.deepStrictEqual, notDeepEqual: ok.notDeepStrictEqual });
