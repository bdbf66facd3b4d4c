// node:util.

const { checkType, coded, lacks, lazily, wrongType, wrongValue } = require('errors');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
// On a function whose callback gets several values: the names that they go by in the promise's one.
const RESULT_NAMES = Symbol.for('hutch.promisify.names');

function promisify(original) {
  const custom = checkType(original, 'original', 'function')[PROMISIFIED] ?? promisifiedTimer(original);
  if (custom) return checkType(custom, 'util.promisify.custom', 'function');
  const names = original[RESULT_NAMES];
  function promisified(...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (error, ...results) => {
        if (error) reject(error);
        else resolve(names ? Object.fromEntries(names.map((name, i) => [name, results[i]])) : results[0]);
      });
    });
  }
  Object.defineProperty(promisified, PROMISIFIED, { value: promisified, configurable: true });
  const { prototype: _, ...own } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(promisified, own);
}
promisify.custom = PROMISIFIED;

function promisifiedTimer(original) {
  if (original === setTimeout) return require('node/timers/promises').setTimeout;
  return original === setImmediate ? require('node/timers/promises').setImmediate : undefined;
}

function callbackify(original) {
  checkType(original, 'original', 'function');
  return function callbackified(...values) {
    const callback = checkType(values.pop(), 'last', 'function').bind(this);
    const truthy = (reason) => reason || coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value', { reason });
    original.apply(this, values).then(
      (result) => process.nextTick(callback, null, result),
      (reason) => process.nextTick(callback, truthy(reason)),
    );
  };
}

function inherits(child, parent) {
  checkType(child, 'ctor', 'function');
  checkType(parent, 'superCtor', 'function');
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original, message, code) {
  let warned = false;
  function deprecated(...values) {
    if (!warned) process.emitWarning(message, 'DeprecationWarning', code);
    warned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section) {
  const name = section.toUpperCase();
  const matches = (pattern) => new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(name);
  const enabled = (process.env.NODE_DEBUG ?? '').toUpperCase().split(',').some(matches);
  const log = (...values) => void (enabled && process.stderr.write(`${name} ${process.pid}: ${exports.format(...values)}\n`));
  return Object.assign(log, { enabled });
}

function styleText(format, text, { validateStream = true, stream } = {}) {
  checkType(text, 'text', 'string');
  const { colors } = require('inspect/colors');
  const codes = [format].flat().filter((name) => name !== 'none').map((name) => {
    if (colors[name]) return colors[name];
    throw wrongValue('format', name, `must be one of: ${Object.getOwnPropertyNames(colors).map((known) => `'${known}'`).join(', ')}`);
  });
  if (validateStream && !stream?.isTTY && !['', '1', '2', '3', 'true'].includes(process.env.FORCE_COLOR)) return text;
  // An inner style that ends the same way would end this one too, so this one starts again there.
  const wrap = (inner, [on, off]) => `\x1b[${on}m${inner.replace(new RegExp(`\x1b\\[${off}m(?!$)`, 'g'), `${off === 22 ? '$&' : ''}\x1b[${on}m`)}\x1b[${off}m`;
  return codes.reduceRight(wrap, text);
}

function diff(actual, expected) {
  for (const [name, value] of Object.entries({ actual, expected })) {
    if (typeof value !== 'string' && !Array.isArray(value)) throw wrongType(name, 'of type string', value);
  }
  return actual === expected ? [] : require('util/diff')(actual, expected);
}

const systemErrors = () => require('fs/errors').SYSTEM_ERRORS;

Object.assign(exports, {
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  diff,
  format: (...values) => require('inspect').format(...values),
  formatWithOptions: (options, ...values) => require('inspect').formatWithOptions(checkType(options, 'inspectOptions', 'object'), ...values),
  getSystemErrorMap: () => new Map(Object.entries(systemErrors()).map(([name, [number, words]]) => [-number, [name, words]])),
  getSystemErrorName: (errno) => exports.getSystemErrorMap().get(errno)?.[0] ?? `Unknown system error ${errno}`,
  getSystemErrorMessage: (errno) => exports.getSystemErrorMap().get(errno)?.[1] ?? `Unknown system error ${errno}`,
  inherits,
  isArray: Array.isArray,
  isDeepStrictEqual: (a, b, skipPrototype) => require('util/deep-equal')(a, b, skipPrototype ? 'classless' : 'strict'),
  isPartialDeepStrictEqual: (a, b) => require('util/deep-equal')(a, b, 'partial'),
  parseArgs: (config) => require('util/parse-args')(config),
  parseEnv: (content) => require('util/parse-env')(content),
  promisify,
  stripVTControlCharacters: (text) => require('inspect/width').stripEscapes(checkType(text, 'str', 'string')),
  styleText,
  toUSVString: (value) => `${value}`.toWellFormed(),
  aborted: async (signal) => void (signal.aborted || (await require('node/events').once(signal, 'abort'))),
  _extend: (target, source) => Object.assign(target, source),
});
lazily(exports, {
  inspect: () => require('inspect').inspect,
  types: () => require('node/util/types'),
  TextDecoder: () => TextDecoder,
  TextEncoder: () => TextEncoder,
});
lacks(exports, 'util', ['getCallSites', 'MIMEType', 'MIMEParams', 'debounce', 'throttle']);
