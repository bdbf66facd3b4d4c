// The encodings that Buffer knows, and views of bytes. The numbers are those of codecs/codecs.h.

const { decode, encode } = binding('buffer');
const { classOf } = binding('inspect');

const [UTF8, UTF16LE, LATIN1, ASCII, BASE64, BASE64URL, HEX] = [0, 1, 2, 3, 4, 5, 6];

const CODECS = {
  __proto__: null,
  utf8: UTF8,
  'utf-8': UTF8,
  utf16le: UTF16LE,
  'utf-16le': UTF16LE,
  ucs2: UTF16LE,
  'ucs-2': UTF16LE,
  latin1: LATIN1,
  binary: LATIN1,
  ascii: ASCII,
  base64: BASE64,
  base64url: BASE64URL,
  hex: HEX,
};

const findCodec = (name) => CODECS[`${name}`] ?? CODECS[`${name}`.toLowerCase()];

function codecOf(name) {
  const codec = name === undefined ? UTF8 : findCodec(name);
  if (codec === undefined) throw require('errors').coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
  return codec;
}

const isBytes = (value) => classOf(value) === 'Uint8Array';
const isArrayBuffer = (value) => classOf(value) === 'ArrayBuffer' || classOf(value) === 'SharedArrayBuffer';

/** A Uint8Array on the same memory as an ArrayBuffer or a view of one. Undefined for anything else. */
function viewOf(value) {
  if (isBytes(value)) return value;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

/** A new Uint8Array with the bytes of all `parts`. */
function joinBytes(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

const toUtf8 = (text) => new Uint8Array(encode(text, UTF8));
const fromUtf8 = (bytes) => decode(bytes, UTF8);

module.exports = { UTF8, UTF16LE, LATIN1, BASE64, HEX, codecOf, findCodec, fromUtf8, isArrayBuffer, isBytes, joinBytes, toUtf8, viewOf };
