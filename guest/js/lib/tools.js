// The application's tools, as `tools.group.name(...)`. A name costs nothing until a script uses it.

const native = binding('tools');

// In the order of the failures in src/core/abi.h.
const CODES = ['TOOL_FAILED', 'DENIED', 'BAD_CALL', 'TIMED_OUT', 'TOO_BIG', 'REJECTED'];

class ToolError extends Error {}
Object.defineProperty(ToolError.prototype, 'name', { value: 'ToolError', writable: true, configurable: true });

/** The error for a call made at `place`. */
function failure(kind, tool, message, place) {
  const error = Object.assign(new ToolError(message), { code: CODES[kind], tool });
  error.stack = `ToolError: ${message}${place ? `\n    at ${place}` : ''}`;
  return error;
}

const unknown = (name) => Object.assign(new ToolError(native.explainUnknown(name) ?? 'There is no such tool.'), { code: 'BAD_CALL' });

// The language and libraries look for these on any object, and must not be told that there is no such tool.
const PROBES = new Set(['then', 'toJSON', 'inspect', '__esModule', 'length']);
const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const GROUP_NAME = Symbol('group name');

/**
 * `target` is the group's own tool, if it is one too. A member is stored there once it is found, so that reading it again
 * runs no trap.
 */
function group(prefix, target) {
  const inherited = Object.getPrototypeOf(target);
  const names = () => native.parts(prefix.slice(0, -1)).split('\n').filter(Boolean);
  const load = (key) => {
    const value = typeof key === 'string' && !Object.hasOwn(target, key) && find(prefix + key);
    if (value) Reflect.defineProperty(target, key, { value, enumerable: true, configurable: true });
    return value;
  };
  const missing = (_, key) => {
    const found = load(key);
    if (found) return found;
    if (key === GROUP_NAME) return prefix.slice(0, -1);
    if (key === INSPECT) return () => Object.fromEntries(names().map((name) => [name, target[name]]));
    if (typeof key !== 'string' || key in inherited || PROBES.has(key)) return inherited[key];
    if (!prefix && (key === '$search' || key === '$describe')) return require('tool_search')[key];
    throw unknown(prefix + key);
  };
  delete target.name; // a tool may be called that
  delete target.length;
  Object.setPrototypeOf(target, new Proxy(inherited, { get: missing }));
  return new Proxy(target, {
    __proto__: null,
    getPrototypeOf: () => inherited,
    has: (_, key) => Boolean(load(key)) || key in target,
    ownKeys: () => [...new Set([...names(), ...Reflect.ownKeys(target)])],
    getOwnPropertyDescriptor(_, key) {
      load(key);
      return Object.getOwnPropertyDescriptor(target, key);
    },
  });
}

function find(name) {
  const kind = native.kind(name);
  if (!kind) return undefined;
  if (kind === 't') return native.caller(name);
  return group(`${name}.`, kind === 'g' ? {} : native.caller(name));
}

const tools = group('', {});

/** A tool as a global, unless that would hide what every object has. */
function bare(name) {
  return name in Object.prototype ? undefined : tools[name];
}

module.exports = { tools, bare, failure, unknown, GROUP_NAME };
