// node:string_decoder.

const { Buffer } = require('node/buffer');

const CANONICAL = { 'utf-8': 'utf8', ucs2: 'utf16le', 'ucs-2': 'utf16le', 'utf-16le': 'utf16le', binary: 'latin1' };

// For each encoding, how many bytes at the end belong to a character that is not yet whole.
const UNFINISHED = {
  utf8(bytes) {
    for (let back = 1; back <= 3 && back <= bytes.length; back++) {
      const byte = bytes[bytes.length - back];
      if (byte >> 6 === 2) continue;
      const needed = byte >> 5 === 6 ? 2 : byte >> 4 === 14 ? 3 : byte >> 3 === 30 ? 4 : 1;
      return needed > back ? back : 0;
    }
    return 0;
  },
  utf16le(bytes) {
    const odd = bytes.length % 2;
    return bytes[bytes.length - odd - 1] >> 2 === 0x36 ? odd + 2 : odd;
  },
  base64: (bytes) => bytes.length % 3,
  base64url: (bytes) => bytes.length % 3,
};

const HELD = Symbol('held');

function StringDecoder(encoding) {
  const name = `${encoding || 'utf8'}`.toLowerCase();
  if (!Buffer.isEncoding(name)) throw require('errors').coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${encoding}`);
  this.encoding = CANONICAL[name] ?? name;
  Object.defineProperty(this, HELD, { value: null, writable: true });
}

StringDecoder.prototype.write = function write(chunk) {
  if (typeof chunk === 'string') return chunk;
  if (!ArrayBuffer.isView(chunk)) throw require('errors').wrongType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
  let bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (this[HELD]) bytes = Buffer.concat([this[HELD], bytes]);
  const whole = bytes.length - (UNFINISHED[this.encoding]?.(bytes) ?? 0);
  this[HELD] = whole < bytes.length ? Buffer.from(bytes.subarray(whole)) : null;
  return bytes.toString(this.encoding, 0, whole);
};

StringDecoder.prototype.end = function end(chunk) {
  const text = (chunk === undefined ? '' : this.write(chunk)) + (this[HELD]?.toString(this.encoding) ?? '');
  this[HELD] = null;
  return text;
};

module.exports = { StringDecoder };
