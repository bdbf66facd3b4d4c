// AssertionError, and how an assertion's `message` argument becomes one.

const { checkType, wrongType } = require('errors');

class AssertionError extends Error {
  constructor(options) {
    const { message, actual, expected, operator, stackStartFn } = checkType(options, 'options', 'object');
    super(require('assert/messages').explain(actual, expected, operator, message === undefined || message === null ? undefined : `${message}`));
    if (stackStartFn) Error.captureStackTrace(this, stackStartFn);
    Object.defineProperty(this, 'name', { value: 'AssertionError [ERR_ASSERTION]', writable: true, configurable: true });
    void this.stack;
    this.name = 'AssertionError';
    Object.assign(this, { generatedMessage: !message, code: 'ERR_ASSERTION', actual, expected, operator, diff: 'simple' });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  // The message shows both values already.
  [Symbol.for('nodejs.util.inspect.custom')](_, options, inspect) {
    return inspect(this, { ...options, customInspect: false, depth: 0 });
  }
}

/** `said` is what the script passed after the values: a message and what fills its placeholders, a function or an Error. */
function failure(details, [message, ...values], standard) {
  if (message instanceof Error) return message;
  if (typeof message === 'function') message = message(details.actual, details.expected);
  else if (typeof message === 'string' && values.length) message = require('inspect').format(message, ...values);
  else if (typeof message !== 'string' && message !== undefined && message !== null) throw wrongType('message', 'one of type string or function', message);
  const error = new AssertionError({ ...details, message: message ?? standard?.() });
  error.generatedMessage = !message;
  return error;
}

module.exports = { AssertionError, failure };
