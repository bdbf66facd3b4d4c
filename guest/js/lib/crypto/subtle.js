// SubtleCrypto: digests, HMAC, PBKDF2 and HKDF.

const { viewOf } = require('buffer/encodings');
const { digest, hkdf, kindOf, pbkdf2 } = require('crypto/digests');
const { CryptoKey, secrets } = require('crypto/keys');
const { INTERNAL, checkInternal, expose } = require('web/interface');

// Each with its block size in bits, which is the default length of an HMAC key.
const HASHES = { 'SHA-1': 512, 'SHA-256': 512, 'SHA-384': 1024, 'SHA-512': 1024, 'SHA3-256': 1088, 'SHA3-384': 832, 'SHA3-512': 576 };
const USAGES = { HMAC: ['sign', 'verify'], PBKDF2: ['deriveKey', 'deriveBits'], HKDF: ['deriveKey', 'deriveBits'] };
const IN_NODE_ONLY = /^(AES|RSA|EC|ED|X\d|ML-|CHACHA|ARGON|KMAC|CSHAKE)/;
const WHAT_THERE_IS = 'it has SHA digests, HMAC, PBKDF2 and HKDF';

const lacking = (what) => new DOMException(`${what} is not available in this sandbox; ${WHAT_THERE_IS}`, 'NotSupportedError');

function nameOf(algorithm, choices) {
  const name = `${algorithm?.name ?? algorithm}`.toUpperCase();
  if (choices.includes(name)) return name;
  throw IN_NODE_ONLY.test(name) ? lacking(name) : new DOMException('Unrecognized algorithm name', 'NotSupportedError');
}

function hashOf(algorithm) {
  if (algorithm.hash === undefined) throw require('errors').coded(TypeError, 'ERR_MISSING_OPTION', "The algorithm's 'hash' is required.");
  return nameOf(algorithm.hash, Object.keys(HASHES));
}

function bytesOf(value, method, place) {
  const bytes = viewOf(value);
  if (bytes) return bytes;
  const message = `Failed to execute '${method}' on 'SubtleCrypto': ${place} is not instance of ArrayBuffer, Buffer, TypedArray, or DataView.`;
  throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

function secretOf(key) {
  if (!(key instanceof CryptoKey)) throw require('errors').wrongType('key', 'an instance of CryptoKey', key);
  return secrets.get(key);
}

function secretFor(key, name, usage) {
  const secret = secretOf(key);
  if (key.algorithm.name !== name) throw new DOMException('Key algorithm mismatch', 'InvalidAccessError');
  if (key.usages.includes(usage)) return secret;
  throw new DOMException(name === 'HMAC' ? `Unable to use this key to ${usage}` : `baseKey does not have ${usage} usage`, 'InvalidAccessError');
}

function makeKey(secret, given, extractable, usages) {
  const name = nameOf(given, Object.keys(USAGES));
  const algorithm = name === 'HMAC' ? { name, length: secret.length * 8, hash: { name: hashOf(given) } } : { name };
  const wanted = [...usages];
  if (!wanted.every((usage) => USAGES[name].includes(usage))) throw new DOMException(`Unsupported key usage for ${name} key`, 'SyntaxError');
  if (!wanted.length) throw new DOMException('Usages cannot be empty when importing a secret key.', 'SyntaxError');
  if (name === 'HMAC' && !secret.length) throw new DOMException('Zero-length key is not supported', 'DataError');
  if (name !== 'HMAC' && extractable) throw new DOMException(`${name} keys are not extractable`, 'SyntaxError');
  return new CryptoKey(INTERNAL, secret, { extractable: Boolean(extractable), algorithm, usages: USAGES[name].filter((usage) => wanted.includes(usage)) });
}

function byteCount(bits) {
  if (Number.isInteger(bits) && bits >= 0 && bits % 8 === 0) return bits / 8;
  throw new DOMException(bits == null ? 'length cannot be null' : 'length must be a multiple of 8', 'OperationError');
}

function hmacKeyBits(algorithm) {
  nameOf(algorithm, ['HMAC']);
  return algorithm.length ?? HASHES[hashOf(algorithm)];
}

function derive(algorithm, key, bits, usage) {
  const name = nameOf(algorithm, ['PBKDF2', 'HKDF']);
  const [kind, salt, secret] = [kindOf(hashOf(algorithm)), bytesOf(algorithm.salt, usage, 'salt'), secretFor(key, name, usage)];
  if (name === 'PBKDF2') {
    if (!(algorithm.iterations >= 1 && algorithm.iterations < 2 ** 32)) throw new DOMException('iterations cannot be zero', 'OperationError');
    return pbkdf2(kind, secret, salt, algorithm.iterations, byteCount(bits));
  }
  const derived = hkdf(kind, secret, salt, bytesOf(algorithm.info, usage, 'info'), byteCount(bits));
  if (!derived) throw new DOMException('length is more than HKDF can give', 'OperationError');
  return derived;
}

function mac(algorithm, key, data, usage) {
  const secret = secretFor(key, nameOf(algorithm, ['HMAC']), usage);
  return digest(kindOf(key.algorithm.hash.name), data, secret);
}

function checkFormat(format) {
  if (format !== 'raw' && format !== 'raw-secret' && format !== 'jwk') throw lacking(`The key format ${format}`);
}

function secretOfJwk(jwk) {
  if (jwk?.kty !== 'oct' || typeof jwk.k !== 'string') throw new DOMException('Invalid keyData', 'DataError');
  return new Uint8Array(Buffer.from(jwk.k, 'base64url'));
}

/** Node computes on other threads, so a result comes in a later turn of the event loop, and a refusal at once. */
const later = (result) => new Promise((resolve) => require('timers').afterIo(() => resolve(result)));

class SubtleCrypto {
  constructor(token = undefined) {
    checkInternal(token);
  }

  async digest(algorithm, data) {
    const bytes = bytesOf(data, 'digest', '2nd argument');
    return later(digest(kindOf(nameOf(algorithm, Object.keys(HASHES))), bytes).buffer);
  }

  async importKey(format, data, algorithm, extractable, usages) {
    nameOf(algorithm, Object.keys(USAGES));
    checkFormat(format);
    return makeKey(format === 'jwk' ? secretOfJwk(data) : new Uint8Array(bytesOf(data, 'importKey', '2nd argument')), algorithm, extractable, usages);
  }

  async exportKey(format, key) {
    const secret = secretOf(key);
    checkFormat(format);
    if (!key.extractable) throw new DOMException('key is not extractable', 'InvalidAccessError');
    if (format !== 'jwk') return secret.slice().buffer;
    const alg = key.algorithm.hash.name.startsWith('SHA-') ? { alg: key.algorithm.hash.name.replace('SHA-', 'HS') } : {};
    return { key_ops: [...key.usages], ext: true, ...alg, kty: 'oct', k: Buffer.from(secret).toString('base64url') };
  }

  async generateKey(algorithm, extractable, usages) {
    return makeKey(binding('crypto').fillRandom(new Uint8Array(byteCount(hmacKeyBits(algorithm)))), algorithm, extractable, usages);
  }

  async sign(algorithm, key, data) {
    return later(mac(algorithm, key, bytesOf(data, 'sign', '3rd argument'), 'sign').buffer);
  }

  async verify(algorithm, key, signature, data) {
    const expected = mac(algorithm, key, bytesOf(data, 'verify', '4th argument'), 'verify');
    return later(binding('crypto').sameBytes(expected, bytesOf(signature, 'verify', '3rd argument')));
  }

  async deriveBits(algorithm, key, bits) {
    return later(derive(algorithm, key, bits, 'deriveBits').buffer);
  }

  async deriveKey(algorithm, key, derivedAlgorithm, extractable, usages) {
    return later(makeKey(derive(algorithm, key, hmacKeyBits(derivedAlgorithm), 'deriveKey'), derivedAlgorithm, extractable, usages));
  }
}

for (const method of ['encrypt', 'decrypt', 'wrapKey', 'unwrapKey']) SubtleCrypto.prototype[method] = () => Promise.reject(lacking(`subtle.${method}`));
expose(SubtleCrypto);

module.exports = { SubtleCrypto, subtle: new SubtleCrypto(INTERNAL) };
