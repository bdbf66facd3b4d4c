// Reads the arguments that node:fs's functions share.

const errors = () => require('errors');
const O = require('fs/constants');

// The flags of sys_open().
const [READ, WRITE, CREATE, TRUNCATE, APPEND, EXCLUSIVE, NOFOLLOW] = [1, 2, 4, 8, 16, 32, 64];
const FIRST_LETTERS = { r: READ, w: WRITE | CREATE | TRUNCATE, a: WRITE | CREATE | APPEND };

function pathOf(value, name = 'path') {
  let path = value;
  if (typeof value !== 'string') {
    if (value instanceof Uint8Array) path = Buffer.from(value).toString();
    else if (value?.href && value.protocol) path = require('node/url').fileURLToPath(value);
    else throw errors().wrongType(name, 'of type string or an instance of Buffer or URL', value);
  }
  if (path.includes('\0')) throw errors().wrongValue(name, path, 'must be a string, Uint8Array, or URL without null bytes');
  return path.toWellFormed();
}

const fdOf = (value) => (typeof value === 'number' && value >>> 1 === Math.floor(value / 2) && value % 1 === 0 ? value : errors().checkInteger(value, 'fd', 0, 2 ** 31 - 1));

function flagsOf(flags) {
  if (typeof flags === 'number') {
    const bit = (theirs, ours) => (flags & theirs ? ours : 0);
    const access = [READ, WRITE, READ | WRITE, READ | WRITE][flags & 3];
    return access | bit(O.O_CREAT, CREATE) | bit(O.O_TRUNC, TRUNCATE) | bit(O.O_APPEND, APPEND) | bit(O.O_EXCL, EXCLUSIVE) | bit(O.O_NOFOLLOW, NOFOLLOW);
  }
  flags ??= 'r';
  if (FIRST_LETTERS[flags] > 0) return FIRST_LETTERS[flags];
  if (!/^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/.test(flags)) throw errors().wrongValue('flags', flags);
  return FIRST_LETTERS[/[rwa]/.exec(flags)[0]] | (flags.includes('+') ? READ | WRITE : 0) | (flags.includes('x') ? EXCLUSIVE : 0);
}

function modeOf(mode, fallback) {
  mode ??= fallback;
  if (typeof mode !== 'string') return typeof mode === 'number' && mode >>> 0 === mode ? mode : errors().checkInteger(mode, 'mode', 0, 2 ** 32 - 1);
  if (!/^[0-7]+$/.test(mode)) throw errors().wrongValue('mode', mode, 'must be a 32-bit unsigned integer or an octal string');
  return parseInt(mode, 8);
}

/** In milliseconds. A number or a numeric string is in seconds. */
function timeOf(time) {
  if (time instanceof Date) return time.getTime();
  if ((typeof time !== 'number' && typeof time !== 'string') || !Number.isFinite(+time)) throw errors().wrongType('time', 'an instance of Date or an Time in seconds', time);
  return time < 0 ? Date.now() : time * 1000;
}

const isUtf8 = (encoding) => encoding === 'utf8' || encoding === 'utf-8';

/** Options may be given as just an encoding. */
function optionsOf(given) {
  if (given === undefined || given === null || typeof given === 'function') return {};
  if (typeof given !== 'string' && typeof given !== 'object') throw errors().wrongType('options', 'one of type string or object', given);
  const options = typeof given === 'string' ? { encoding: given } : given;
  const { encoding } = options;
  if (encoding && !isUtf8(encoding) && encoding !== 'buffer' && !Buffer.isEncoding(encoding)) throw errors().wrongValue('encoding', encoding, 'is invalid encoding');
  return options;
}

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** What the binding can write: bytes, or a string that it encodes as UTF-8. */
function dataOf(data, encoding, name = 'data') {
  if (typeof data === 'string') return !encoding || isUtf8(encoding) ? data.toWellFormed() : Buffer.from(data, encoding);
  if (!ArrayBuffer.isView(data)) throw errors().wrongType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  return bytesOf(data);
}

/** A file's name, in the encoding that the script asked for. */
function encodeName(name, { encoding }) {
  if (!encoding || isUtf8(encoding)) return name;
  return encoding === 'buffer' ? Buffer.from(name) : Buffer.from(name).toString(encoding);
}

module.exports = { bytesOf, dataOf, encodeName, fdOf, flagsOf, isUtf8, modeOf, optionsOf, pathOf, timeOf };
