// Node's Hash and Hmac. They are streams too, but node:stream is loaded only for one that is used as a stream.

const native = binding('crypto');
const { decode, encode } = binding('buffer');
const { findCodec, viewOf } = require('buffer/encodings');
const { NAMES, kindOf } = require('crypto/digests');

const STATE = Symbol('state');
const STREAM_METHODS = 'on once off addListener prependListener removeListener emit write end read pipe setEncoding destroy'.split(' ');

/** Text in UTF-8 stays text, which the binding takes as it is. */
function checkData(data, name, encoding) {
  if (encoding === 'hex' && typeof data === 'string' && data.length % 2) {
    throw require('errors').wrongValue('encoding', encoding, `is invalid for data of length ${data.length}`);
  }
  if (typeof data === 'string') return encoding && findCodec(encoding) ? new Uint8Array(encode(data, findCodec(encoding))) : data;
  if (ArrayBuffer.isView(data)) return viewOf(data);
  throw require('errors').wrongType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

/** `refuse` makes the error for a name that is no digest's. */
function checkAlgorithm(name, argument, refuse) {
  if (typeof name !== 'string') throw require('errors').wrongType(argument, 'of type string', name);
  const kind = kindOf(name);
  if (kind !== undefined) return kind;
  binding('core').note(`The digests in this sandbox are ${NAMES.join(', ')}.`);
  throw refuse?.() ?? require('errors').coded(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`);
}

function output(bytes, encoding) {
  const codec = encoding ? findCodec(encoding) : undefined;
  return codec === undefined ? Buffer.from(bytes.buffer) : decode(bytes, codec);
}

function stateOf(hash) {
  if (!hash[STATE]) throw require('errors').coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
  return hash[STATE];
}

function becomeStream(hash) {
  const { Transform } = require('node/stream');
  if (!(Digest.prototype instanceof Transform)) Object.setPrototypeOf(Digest.prototype, Transform.prototype);
  if (!Object.hasOwn(hash, '_writableState')) {
    for (const name of STREAM_METHODS) Object.defineProperty(hash, name, { value: Transform.prototype[name], writable: true, configurable: true });
    for (const name of ['_readableState', '_writableState']) Object.defineProperty(hash, name, { writable: true, configurable: true });
    Transform.call(hash, { transform: (chunk, _, done) => done(void hash.update(chunk)), flush: (done) => done(null, output(native.finish(stateOf(hash)))) });
  }
  return hash;
}

class Digest {
  constructor(state) {
    Object.defineProperty(this, STATE, { value: state, writable: true });
  }

  update(data, encoding) {
    native.add(stateOf(this), checkData(data, 'data', encoding));
    return this;
  }

  digest(encoding) {
    const bytes = native.finish(stateOf(this));
    this[STATE] = undefined;
    return output(bytes, encoding);
  }

  get [Symbol.for('hutch.handle')]() {
    return true;
  }

  get _readableState() {
    return becomeStream(this)._readableState;
  }

  get _writableState() {
    return becomeStream(this)._writableState;
  }
}

for (const name of STREAM_METHODS) {
  Digest.prototype[name] = function (...given) {
    return becomeStream(this)[name](...given);
  };
}

class Hash extends Digest {
  constructor(algorithm) {
    super(algorithm instanceof Hash ? stateOf(algorithm).slice() : native.start(checkAlgorithm(algorithm, 'algorithm', () => new Error('Digest method not supported'))));
  }

  copy() {
    return new Hash(this);
  }
}

/** The bytes of a key or a password. */
function checkSecret(value, name, encoding, kinds = 'ArrayBuffer, Buffer, TypedArray, or DataView') {
  const bytes = viewOf(typeof value === 'string' ? encode(value, findCodec(encoding) ?? 0) : value) ?? require('crypto/keys').secrets.get(value);
  if (!bytes) throw require('errors').wrongType(name, `of type string or an instance of ${kinds}`, value);
  return bytes;
}

class Hmac extends Digest {
  constructor(algorithm, key, options) {
    const kind = checkAlgorithm(algorithm, 'hmac');
    super(native.start(kind, checkSecret(key, 'key', options?.encoding, 'ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey')));
  }

  digest(encoding) {
    return this[STATE] ? super.digest(encoding) : output(new Uint8Array(0), encoding);
  }
}

function hash(algorithm, input, options = 'hex') {
  const encoding = typeof options === 'string' ? options : (options?.outputEncoding ?? 'hex');
  const state = native.start(checkAlgorithm(algorithm, 'algorithm', () => new Error(`Digest method ${algorithm} is not supported`)));
  native.add(state, checkData(input, 'input'));
  if (encoding !== 'buffer' && findCodec(encoding) === undefined) throw require('errors').wrongValue('outputEncoding', encoding);
  return output(native.finish(state), encoding);
}

module.exports = { Hash, Hmac, checkAlgorithm, checkSecret, hash };
