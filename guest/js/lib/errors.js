// Errors that carry Node's codes, and the checks of arguments that throw them.

function codedToString() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/** An error of class `Kind` whose stack and string form show `code`. */
function coded(Kind, code, message, properties) {
  const error = new Kind(message);
  const name = error.name;
  // The top line of a stack is written when it is first read.
  error.name = `${name} [${code}]`;
  void error.stack;
  delete error.name;
  Object.defineProperty(error, 'toString', { value: codedToString, writable: true, configurable: true });
  return Object.assign(error, { code }, properties);
}

const inspect = (value, options) => require('inspect').inspect(value, options);

/** What follows "Received" in a message about an argument's type. */
function received(value) {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, { depth: -1 });
  return `type ${typeof value} (${inspect(typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value)})`;
}

const role = (name) => (name.includes('.') ? 'property' : 'argument');

/** `expected` reads as "of type string" or "an instance of Array". */
function wrongType(name, expected, value) {
  return coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The "${name}" ${role(name)} must be ${expected}. Received ${received(value)}`);
}

function wrongValue(name, value, reason = 'is invalid') {
  const text = inspect(value);
  return coded(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${role(name)} '${name}' ${reason}. Received ${text.length > 128 ? `${text.slice(0, 128)}...` : text}`);
}

function outOfRange(name, range, value) {
  const text = inspect(value, { numericSeparator: Math.abs(Number(value)) > 2 ** 32 });
  return coded(RangeError, 'ERR_OUT_OF_RANGE', `The value of "${name}" is out of range. It must be ${range}. Received ${text}`);
}

class AbortError extends Error {
  constructor(signal) {
    super('The operation was aborted', signal ? { cause: signal.reason } : undefined);
    this.code = 'ABORT_ERR';
    this.name = 'AbortError';
  }
}

/** For what Node has and the sandbox lacks. */
function unavailable(what, instead) {
  return coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `${what} is not available in this sandbox${instead ? `; ${instead}` : ''}`);
}

/** Gives `target` functions, by these names, that throw unavailable(). */
function lacks(target, prefix, names, instead) {
  for (const name of names) {
    target[name] = function () {
      throw unavailable(`${prefix}.${name}`, instead);
    };
  }
}

/** Gives `target` properties that are made when first read. `makers` maps each name to a function. */
function lazily(target, makers) {
  for (const [name, make] of Object.entries(makers)) {
    const set = (value) => Object.defineProperty(target, name, { value, writable: true, enumerable: true, configurable: true });
    Object.defineProperty(target, name, { get: () => set(make())[name], set, enumerable: true, configurable: true });
  }
  return target;
}

function checkType(value, name, type) {
  if (typeof value !== type || value === null) throw wrongType(name, `of type ${type}`, value);
  return value;
}

function checkInteger(value, name, least = Number.MIN_SAFE_INTEGER, most = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(checkType(value, name, 'number'))) throw outOfRange(name, 'an integer', value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
  return value;
}

/** Throws if `signal`, which may be absent, has been aborted. */
function checkSignal(signal) {
  if (signal === undefined) return;
  if (signal === null || typeof signal !== 'object' || !('aborted' in signal)) throw wrongType('options.signal', 'an instance of AbortSignal', signal);
  if (signal.aborted) throw new AbortError(signal);
}

/** Calls `listener` when `signal`, which may be absent, is aborted. Returns a function that stops listening. */
function onAbort(signal, listener) {
  signal?.addEventListener('abort', listener, { once: true });
  return () => signal?.removeEventListener('abort', listener);
}

module.exports = { AbortError, checkInteger, checkSignal, checkType, coded, lacks, lazily, onAbort, outOfRange, received, unavailable, wrongType, wrongValue };
