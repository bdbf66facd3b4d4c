// node:buffer. Each Buffer has an ArrayBuffer of its own: there is no pool.

const native = binding('buffer');
const { UTF8, codecOf, findCodec, isArrayBuffer, isBytes, viewOf } = require('buffer/encodings');
const { methods, checkBytes, checkOffset } = require('buffer/methods');

const MAX_LENGTH = 2 ** 31 - 1;
const MAX_STRING_LENGTH = 2 ** 29 - 24;

// Buffer can be called without `new`, and its constructor reads arguments in its own way. This makes the instances.
class Bytes extends Uint8Array {}

function Buffer(value, encodingOrOffset, length) {
  return typeof value === 'number' ? Buffer.alloc(value) : Buffer.from(value, encodingOrOffset, length);
}

Buffer.prototype = Bytes.prototype;
Bytes.prototype.constructor = Buffer;
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
Object.assign(Buffer.prototype, require('buffer/numbers'), methods);

function checkSize(size) {
  if (typeof size === 'number' && size >= 0 && size <= MAX_LENGTH) return size;
  const { checkType, outOfRange } = require('errors');
  throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, checkType(size, 'size', 'number'));
}

function fromArrayBuffer(buffer, offset, length) {
  const outside = (name) => require('errors').coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', `"${name}" is outside of buffer bounds`);
  const start = +offset || 0;
  if (start > buffer.byteLength) throw outside('offset');
  if (length > buffer.byteLength - start) throw outside('length');
  return new Bytes(buffer, start, length === undefined ? undefined : Math.max(+length || 0, 0));
}

function fromArrayLike(items) {
  const buffer = new Bytes(typeof items.length === 'number' && items.length > 0 ? items.length : 0);
  if (buffer.length) buffer.set(items);
  return buffer;
}

function fromObject(value, encodingOrOffset, length) {
  if (isArrayBuffer(value)) return fromArrayBuffer(value, encodingOrOffset, length);
  const inner = value.valueOf?.();
  if (inner !== value && inner != null && (typeof inner === 'string' || typeof inner === 'object')) return Buffer.from(inner, encodingOrOffset, length);
  if (value.length !== undefined || isArrayBuffer(value.buffer)) return fromArrayLike(value);
  if (value.type === 'Buffer' && Array.isArray(value.data)) return fromArrayLike(value.data);
  const text = value[Symbol.toPrimitive]?.('string');
  return typeof text === 'string' ? Buffer.from(text, encodingOrOffset) : undefined;
}

Object.assign(Buffer, {
  poolSize: 65536,

  from(value, encoding, length) {
    if (typeof value === 'string') return new Bytes(native.encode(value, encoding && typeof encoding === 'string' ? codecOf(encoding) : UTF8));
    const made = typeof value === 'object' && value !== null && fromObject(value, encoding, length);
    if (made) return made;
    const { coded, received } = require('errors');
    const expected = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';
    throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The first argument must be ${expected}. Received ${received(value)}`);
  },

  copyBytesFrom(view, offset = 0, length = view?.length) {
    if (!ArrayBuffer.isView(view) || view instanceof DataView) throw require('errors').wrongType('view', 'an instance of TypedArray', view);
    return new Bytes(viewOf(view.subarray(checkOffset(offset, 'offset'), offset + checkOffset(length, 'length'))));
  },

  of: (...items) => new Bytes(items),

  alloc(size, fill, encoding) {
    const buffer = new Bytes(checkSize(size));
    return fill === undefined || size === 0 ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
  },

  allocUnsafe: (size) => new Bytes(checkSize(size)),
  allocUnsafeSlow: (size) => new Bytes(checkSize(size)),
  isBuffer: (value) => value instanceof Buffer,
  compare: (first, second) => native.compare(checkBytes(first, 'buf1'), checkBytes(second, 'buf2')),
  isEncoding: (name) => typeof name === 'string' && findCodec(name) !== undefined,

  concat(list, length) {
    if (!Array.isArray(list)) throw require('errors').wrongType('list', 'an instance of Array', list);
    let total = 0;
    for (let i = 0; i < list.length; i++) total += (isBytes(list[i]) ? list[i] : checkBytes(list[i], `list[${i}]`)).length;
    const whole = new Bytes(length === undefined || !list.length ? total : checkOffset(length, 'length'));
    for (let i = 0, at = 0; i < list.length && at < whole.length; at += list[i++].length) {
      whole.set(at + list[i].length > whole.length ? list[i].subarray(0, whole.length - at) : list[i], at);
    }
    return whole;
  },

  byteLength(value, encoding) {
    if (typeof value === 'string') return native.encodedSize(value, (encoding && findCodec(encoding)) || UTF8);
    if (viewOf(value)) return value.byteLength;
    throw require('errors').wrongType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },
});

function checkInput(input) {
  const bytes = viewOf(input);
  if (!bytes) throw require('errors').wrongType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', input);
  return bytes;
}

function transcode(source, from, to) {
  checkBytes(source, 'source');
  if ([from, to].some((name) => !Buffer.isEncoding(name) || /base64|hex/i.test(name))) {
    throw require('errors').coded(Error, 'U_ILLEGAL_ARGUMENT_ERROR', 'Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]', { errno: 1 });
  }
  const text = native.decode(source, codecOf(from));
  const beyond = { ascii: /[^\0-\x7f]/gu, latin1: /[^\0-\xff]/gu, binary: /[^\0-\xff]/gu }[to.toLowerCase()];
  return Buffer.from(beyond ? text.replace(beyond, '?') : text, to);
}

module.exports = {
  Buffer,
  transcode,
  isUtf8: (input) => native.isUtf8(checkInput(input)),
  isAscii: (input) => native.isAscii(checkInput(input)),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  btoa: (text) => btoa(text),
  atob: (text) => atob(text),
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  INSPECT_MAX_BYTES: 50,
  get Blob() {
    return Blob;
  },
  resolveObjectURL: (id) => require('web/blob').objectUrls.get(`${id}`),
  get File() {
    return File;
  },
};
