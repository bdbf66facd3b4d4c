// The application's tools, as `tools.group.name(...)`. A name costs nothing until a script uses it.

const native = binding('tools');

// In the order of the failures in src/core/abi.h.
const CODES = ['TOOL_FAILED', 'DENIED', 'BAD_CALL', 'TIMED_OUT', 'TOO_BIG'];

class ToolError extends Error {}
Object.defineProperty(ToolError.prototype, 'name', { value: 'ToolError', writable: true, configurable: true });

/** The error for a call made at `place`. */
function failure(kind, tool, message, place) {
  const error = Object.assign(new ToolError(message), { code: CODES[kind], tool });
  error.stack = `ToolError: ${message}${place ? `\n    at ${place}` : ''}`;
  return error;
}

// The language and libraries look for these on any object, and must not be told that there is no such tool.
const PROBES = new Set(['then', 'toJSON', 'inspect', '__esModule', 'length']);

/** `target` is the group's own tool, if it is one too. */
function group(prefix, target) {
  const members = new Map();
  const member = (key) => {
    if (typeof key !== 'string') return undefined;
    if (!members.has(key)) {
      const found = find(prefix + key);
      if (!found) return undefined;
      members.set(key, found);
    }
    return members.get(key);
  };
  const names = () => native.parts(prefix.slice(0, -1)).split('\n').filter(Boolean);
  Object.defineProperty(target, Symbol.for('nodejs.util.inspect.custom'), {
    value: () => Object.fromEntries(names().map((name) => [name, member(name)])),
    configurable: true,
  });
  return new Proxy(target, {
    get(_, key) {
      const found = members.get(key) ?? member(key);
      if (found || typeof key !== 'string' || key in target || PROBES.has(key)) return found ?? target[key];
      throw Object.assign(new ToolError(native.explainUnknown(prefix + key) ?? 'There is no such tool.'), { code: 'BAD_CALL' });
    },
    has: (_, key) => member(key) !== undefined || key in target,
    ownKeys: () => [...new Set([...names(), ...Object.keys(target)])],
    getOwnPropertyDescriptor(_, key) {
      const value = member(key);
      return value ? { value, enumerable: true, configurable: true } : Object.getOwnPropertyDescriptor(target, key);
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

module.exports = { tools, bare, failure };
