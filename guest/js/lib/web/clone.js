// structuredClone.

const { classOf, namedKeys, proxyParts } = binding('inspect');
const { CLONE, checkOptions, hidden, needArguments } = require('web/interface');

const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const BOXES = { __proto__: null, Number, String, Boolean, BigInt };

const refuse = (message) => new DOMException(message, 'DataCloneError');

function uncloneable(value) {
  if (typeof value !== 'object') return refuse(`${String(value)} could not be cloned.`);
  const kind = classOf(value);
  const name = kind === 'Proxy' ? (classOf(proxyParts(value)?.[0]) ?? 'Object') : kind;
  return refuse(`${/Iterator|Generator/.test(name) ? Object.prototype.toString.call(value) : `#<${name}>`} could not be cloned.`);
}

function remember(value, copy, copies) {
  copies.set(value, copy);
  return copy;
}

function copyProperties(value, keys, copy, copies) {
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    const item = value[key];
    const cloned = typeof item === 'string' || typeof item === 'number' ? item : clone(item, copies);
    if (key === '__proto__') Object.defineProperty(copy, key, { ...hidden(cloned), enumerable: true });
    else copy[key] = cloned;
  }
  return copy;
}

function cloneArray(array, copies) {
  const copy = remember(array, [], copies);
  const { length } = array;
  let i = 0;
  for (; i < length && i in array; i++) copy[i] = clone(array[i], copies);
  // After a hole, go by the keys: the array may be very sparse.
  const rest = i < length ? Object.keys(array).slice(i) : namedKeys(array, false).filter((key) => typeof key === 'string');
  copy.length = length;
  return copyProperties(array, rest, copy, copies);
}

function cloneError(error, copies) {
  const copy = remember(error, new (ERRORS[error.name] ?? Error)(), copies);
  const own = (key) => Object.getOwnPropertyDescriptor(error, key);
  if (own('message')) Object.defineProperty(copy, 'message', hidden(`${error.message}`));
  if (own('cause')) Object.defineProperty(copy, 'cause', hidden(clone(error.cause, copies)));
  return Object.defineProperty(copy, 'stack', hidden(error.stack));
}

function cloneArrayBuffer(buffer) {
  if (buffer.detached) throw refuse('An ArrayBuffer is detached and could not be cloned.');
  const copy = new ArrayBuffer(buffer.byteLength, buffer.resizable ? { maxByteLength: buffer.maxByteLength } : undefined);
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

/** For the kinds of object that cannot be part of a cycle. */
function cloneLeaf(value, kind, copies) {
  if (kind === 'Date') return new Date(Date.prototype.getTime.call(value));
  if (kind === 'RegExp') return new RegExp(value.source, value.flags);
  if (kind === 'ArrayBuffer') return cloneArrayBuffer(value);
  if (kind === 'SharedArrayBuffer') return value;
  if (kind in BOXES) return Object(BOXES[kind].prototype.valueOf.call(value));
  if (ArrayBuffer.isView(value)) return new builtins[kind](clone(value.buffer, copies), value.byteOffset, kind === 'DataView' ? value.byteLength : value.length);
  if (kind === 'Proxy' || !(CLONE in value)) throw uncloneable(value);
  const copy = value[CLONE]();
  if (!copy) throw refuse('Cannot clone object of unsupported type.');
  return copy;
}

function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') throw uncloneable(value);
  if (typeof value !== 'object' || value === null) return value;
  const known = copies.get(value);
  if (known) return known;
  const kind = classOf(value);
  if (kind === 'Object' && !(CLONE in value)) return copyProperties(value, Object.keys(value), remember(value, {}, copies), copies);
  if (kind === 'Array') return cloneArray(value, copies);
  if (kind === 'Error' && !(CLONE in value)) return cloneError(value, copies);
  if (kind !== 'Map' && kind !== 'Set') return remember(value, cloneLeaf(value, kind, copies), copies);
  const copy = remember(value, kind === 'Map' ? new Map() : new Set(), copies);
  if (kind === 'Set') for (const item of [...Set.prototype.values.call(value)]) copy.add(clone(item, copies));
  else for (const [key, item] of [...Map.prototype.entries.call(value)]) copy.set(clone(key, copies), clone(item, copies));
  return copy;
}

function structuredClone(value, options = undefined) {
  needArguments(arguments.length, 'value');
  const moved = [...(checkOptions(options).transfer ?? [])];
  if (moved.some((buffer) => classOf(buffer) !== 'ArrayBuffer')) throw refuse('Found invalid object in transferList. Only an ArrayBuffer can be transferred here.');
  if (moved.some((buffer) => buffer.detached)) throw refuse('Cannot transfer object of unsupported type.');
  if (new Set(moved).size < moved.length) throw refuse('Transfer list contains duplicate ArrayBuffer');
  const copy = clone(value, new Map());
  for (const buffer of moved) buffer.transfer(0);
  return copy;
}

module.exports = { structuredClone };
