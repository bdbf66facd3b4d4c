// The methods of a Buffer, apart from those for numbers.

const native = binding('buffer');
const { UTF16LE, HEX, codecOf, isBytes, viewOf } = require('buffer/encodings');

const { fill: fillWithByte, indexOf: indexOfByte, lastIndexOf: lastIndexOfByte, subarray } = Uint8Array.prototype;
const BYTES = 'an instance of Buffer or Uint8Array';

function checkBytes(value, name) {
  if (!isBytes(value)) throw require('errors').wrongType(name, BYTES, value);
  return value;
}

function checkOffset(value, name, most = Number.MAX_SAFE_INTEGER) {
  return Number.isInteger(value) && value >= 0 && value <= most ? value : require('errors').checkInteger(value, name, 0, most);
}

/** copy() takes any number, and rounds it down. */
function copyPosition(given, name, most = Infinity) {
  const value = Number.isFinite(+given) ? Math.floor(given) : 0;
  if (value < 0 || value > most) throw require('errors').outOfRange(name, most === Infinity ? '>= 0' : `>= 0 && <= ${most}`, value);
  return value;
}

function search(buffer, value, offset, encoding, forward) {
  if (typeof offset === 'string') [offset, encoding] = [undefined, offset];
  const { length } = buffer;
  let from = Number.isNaN(+offset) ? (forward ? 0 : length) : Math.trunc(offset);
  if (from < 0) from += length;
  if (typeof value === 'number') return from < 0 && !forward ? -1 : (forward ? indexOfByte : lastIndexOfByte).call(buffer, value & 255, Math.max(from, 0));
  if (typeof value !== 'string' && !isBytes(value)) throw require('errors').wrongType('value', `one of type number or string or ${BYTES}`, value);
  const codec = codecOf(encoding);
  const needle = typeof value === 'string' ? new Uint8Array(native.encode(value, codec)) : value;
  if (!needle.length) return Math.min(Math.max(from, 0), length);
  const width = codec === UTF16LE ? 2 : 1;
  from = forward ? Math.max(from, 0) : Math.min(from, length - needle.length);
  return from < 0 || from > length ? -1 : native.find(buffer, needle, from - (from % width), forward ? width : -width);
}

function swap(buffer, width) {
  if (buffer.length % width) throw require('errors').coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${8 * width}-bits`);
  native.swap(buffer, width);
  return buffer;
}

function repeatInto(target, pattern) {
  target.set(subarray.call(pattern, 0, target.length));
  for (let done = pattern.length; done < target.length; done *= 2) target.copyWithin(done, 0, done);
}

const methods = {
  toString(encoding, start, end) {
    return native.decode(this, codecOf(encoding), start, end === undefined ? Infinity : end);
  },

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },

  write(text, offset, length, encoding) {
    if (length === undefined && typeof offset === 'string') [offset, encoding] = [0, offset];
    else if (typeof length === 'string') [length, encoding] = [undefined, length];
    const start = offset === undefined ? 0 : checkOffset(offset, 'offset', this.length);
    const end = length === undefined ? Infinity : start + checkOffset(length, 'length', this.length);
    const codec = codecOf(encoding || undefined);
    if (typeof text !== 'string') throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'argument must be a string');
    return native.encodeInto(text, codec, this, start, end)[1];
  },

  equals(other) {
    return this.length === checkBytes(other, 'otherBuffer').length && native.compare(this, other) === 0;
  },

  compare(target, targetStart = 0, targetEnd = target?.length, sourceStart = 0, sourceEnd = this.length) {
    checkBytes(target, 'target');
    const theirs = subarray.call(target, checkOffset(targetStart, 'targetStart'), checkOffset(targetEnd, 'targetEnd', target.length));
    return native.compare(subarray.call(this, checkOffset(sourceStart, 'sourceStart'), checkOffset(sourceEnd, 'sourceEnd', this.length)), theirs);
  },

  copy(target, targetStart = 0, sourceStart = 0, sourceEnd = this.length) {
    const into = ArrayBuffer.isView(target) ? viewOf(target) : checkBytes(target, 'target');
    const at = copyPosition(targetStart, 'targetStart');
    const start = copyPosition(sourceStart, 'sourceStart', this.length);
    const count = Math.min(Math.min(copyPosition(sourceEnd, 'sourceEnd'), this.length) - start, into.length - at);
    if (count <= 0) return 0;
    into.set(subarray.call(this, start, start + count), at);
    return count;
  },

  fill(value, offset, end, encoding) {
    if (typeof value === 'string' && typeof offset === 'string') [offset, end, encoding] = [undefined, undefined, offset];
    else if (typeof value === 'string' && typeof end === 'string') [end, encoding] = [undefined, end];
    const codec = typeof value === 'string' ? codecOf(encoding || undefined) : undefined;
    const target = offset === undefined ? this : subarray.call(this, checkOffset(offset, 'offset'), end === undefined ? end : checkOffset(end, 'end', this.length));
    if (value === '' || (codec === undefined && !ArrayBuffer.isView(value))) {
      fillWithByte.call(target, value);
    } else if (target.length) {
      const pattern = viewOf(codec === undefined ? value : native.encode(value, codec));
      if (!pattern.length) throw require('errors').wrongValue('value', value);
      repeatInto(target, pattern);
    }
    return this;
  },

  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true);
  },

  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false);
  },

  includes(value, offset, encoding) {
    return search(this, value, offset, encoding, true) !== -1;
  },

  slice(start, end) {
    return subarray.call(this, start, end);
  },

  swap16() {
    return swap(this, 2);
  },

  swap32() {
    return swap(this, 4);
  },

  swap64() {
    return swap(this, 8);
  },

  inspect(_depth, options) {
    const most = require('node/buffer').INSPECT_MAX_BYTES;
    const parts = native.decode(this, HEX, 0, most).match(/../g) ?? [];
    const left = this.length - parts.length;
    if (left > 0) parts.push(`... ${left} more byte${left > 1 ? 's' : ''}`);
    let text = parts.join(' ');
    const keys = options ? binding('inspect').namedKeys(this, options.showHidden) : [];
    if (keys.length) {
      const extras = require('inspect').inspect(Object.fromEntries(keys.map((key) => [key, this[key]])), { ...options, breakLength: Infinity, compact: true });
      text += (this.length ? ', ' : '') + extras.slice(2, -2);
    }
    return `<${this.constructor.name} ${text}>`;
  },
};

methods.toLocaleString = methods.toString;
methods[Symbol.for('nodejs.util.inspect.custom')] = methods.inspect;

// Not documented, but packages use them.
for (const name of ['ascii', 'base64', 'base64url', 'latin1', 'hex', 'ucs2', 'utf8']) {
  methods[`${name}Slice`] = function (start, end) {
    return methods.toString.call(this, name, start, end);
  };
  methods[`${name}Write`] = function (text, offset = 0, length = Infinity) {
    return native.encodeInto(text, codecOf(name), this, offset, offset + length)[1];
  };
}

module.exports = { methods, checkBytes, checkOffset };
