// node:crypto: hashes, HMAC, key derivation and random values.

const { sameBytes } = binding('crypto');
const { viewOf } = require('buffer/encodings');
const digests = require('crypto/digests');
const { Hash, Hmac, checkAlgorithm, checkSecret, hash } = require('crypto/hash');
const { fillRandom, getRandomValues, randomBelow, randomUUID } = require('crypto/random');
const { checkInteger, checkType, coded, lacks, lazily, outOfRange, wrongType } = require('errors');

const MOST_BYTES = 2 ** 31 - 1;
const WIDEST_RANGE = 2 ** 48 - 1;
const BINARY = 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView';

/** The form of `compute` that takes a callback as its last argument. Bad arguments still throw at once. */
function withCallback(compute) {
  return (...given) => {
    const callback = checkType(given.pop(), 'callback', 'function');
    const result = compute(...given);
    require('timers').afterIo(() => callback(null, result));
  };
}

const withOptionalCallback = (compute) => (...given) => (typeof given.at(-1) === 'function' ? withCallback(compute) : compute)(...given);

function checkSize(size, name, most) {
  if (!(checkType(size, name, 'number') >= 0 && size <= most)) throw outOfRange(name, `>= 0 && <= ${most}`, size);
  return Math.trunc(size);
}

const randomBytes = (size) => fillRandom(Buffer.alloc(checkSize(size, 'size', MOST_BYTES)));

function randomFillSync(target, offset = 0, size) {
  const bytes = viewOf(target);
  if (!bytes) throw wrongType('buf', 'an instance of ArrayBuffer or ArrayBufferView', target);
  const width = target.BYTES_PER_ELEMENT ?? 1;
  const start = checkSize(offset, 'offset', bytes.length / width) * width;
  const end = size === undefined ? bytes.length : start + checkSize(size, 'size', MOST_BYTES) * width;
  if (end > bytes.length) throw outOfRange('size + offset', `<= ${bytes.length}`, end);
  fillRandom(bytes.subarray(start, end));
  return target;
}

function randomInt(first, second) {
  const [min, max] = second === undefined ? [0, first] : [first, second];
  if (!Number.isSafeInteger(min)) throw wrongType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw wrongType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  if (max - min > WIDEST_RANGE) throw outOfRange(second === undefined ? 'max' : 'max - min', `<= ${WIDEST_RANGE}`, max - min);
  return min + randomBelow(max - min);
}

function timingSafeEqual(first, second) {
  const [a, b] = [viewOf(first), viewOf(second)];
  if (!a || !b) throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The "${a ? 'buf2' : 'buf1'}" argument must be ${BINARY}.`);
  if (a.length !== b.length) throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
  return sameBytes(a, b);
}

function pbkdf2Sync(password, salt, iterations, length, algorithm) {
  const kind = checkAlgorithm(algorithm, 'digest');
  const inputs = [checkSecret(password, 'password'), checkSecret(salt, 'salt')];
  return Buffer.from(digests.pbkdf2(kind, ...inputs, checkInteger(iterations, 'iterations', 1, MOST_BYTES), checkInteger(length, 'keylen', 0, MOST_BYTES)).buffer);
}

function hkdfSync(algorithm, secret, salt, info, length) {
  const inputs = [checkSecret(secret, 'ikm'), checkSecret(salt, 'salt'), checkSecret(info, 'info')];
  const derived = digests.hkdf(checkAlgorithm(algorithm, 'digest'), ...inputs, checkInteger(length, 'length', 0, MOST_BYTES));
  if (!derived) throw coded(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
  return derived.buffer;
}

function createSecretKey(key, encoding) {
  const { SecretKeyObject } = require('crypto/keys');
  return new SecretKeyObject(require('web/interface').INTERNAL, new Uint8Array(checkSecret(key, 'key', encoding)));
}

module.exports = {
  Hash,
  Hmac,
  createHash: (algorithm) => new Hash(algorithm),
  createHmac: (algorithm, key, options) => new Hmac(algorithm, key, options),
  createSecretKey,
  getCiphers: () => [],
  getCurves: () => [],
  getFips: () => 0,
  getHashes: () => digests.NAMES.toSorted(),
  getRandomValues,
  hash,
  hkdf: withCallback(hkdfSync),
  hkdfSync,
  pbkdf2: withCallback(pbkdf2Sync),
  pbkdf2Sync,
  randomBytes: withOptionalCallback(randomBytes),
  randomFill: withCallback(randomFillSync),
  randomFillSync,
  randomInt: withOptionalCallback(randomInt),
  randomUUID,
  timingSafeEqual,
};

lazily(module.exports, { KeyObject: () => require('crypto/keys').KeyObject, subtle: () => crypto.subtle, webcrypto: () => crypto });
lacks(module.exports, 'crypto', ['scrypt', 'scryptSync', 'argon2', 'argon2Sync'], 'use crypto.pbkdf2');
lacks(
  module.exports,
  'crypto',
  `createCipheriv createDecipheriv createSign createVerify sign verify createPrivateKey createPublicKey generateKey generateKeySync generateKeyPair
  generateKeyPairSync publicEncrypt publicDecrypt privateEncrypt privateDecrypt createDiffieHellman createDiffieHellmanGroup getDiffieHellman
  diffieHellman createECDH generatePrime generatePrimeSync checkPrime checkPrimeSync X509Certificate`.split(/\s+/),
  'it has hashes, HMAC, PBKDF2, HKDF and random values, but no ciphers or public keys',
);
