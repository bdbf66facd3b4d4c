// Digests and key derivation, on bytes. A digest's kind is its number in digest/digest.h.

const native = binding('crypto');
const { joinBytes } = require('buffer/encodings');

const NAMES = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512', 'sha3-224', 'sha3-256', 'sha3-384', 'sha3-512', 'ripemd160'];

/** Takes OpenSSL's other spellings too, such as SHA-256 and RSA-SHA256. Undefined if there is no such digest. */
function kindOf(name) {
  let kind = NAMES.indexOf(name);
  if (kind < 0) kind = NAMES.indexOf(name.toLowerCase().replace(/^rsa-|withrsa(encryption)?$/, '').replace(/^sha2?-/, 'sha').replace(/^(rmd|ripemd-)160$/, 'ripemd160'));
  return kind < 0 ? undefined : kind;
}

/** With a key, the HMAC. */
function digest(kind, data, key) {
  const state = native.start(kind, key);
  native.add(state, data);
  return native.finish(state);
}

/** The first `length` bytes of nextBlock(1), nextBlock(2) and so on. */
function fromBlocks(length, nextBlock) {
  const out = new Uint8Array(length);
  for (let at = 0, number = 1; at < length; number++) {
    const block = nextBlock(number);
    out.set(block.subarray(0, length - at), at);
    at += block.length;
  }
  return out;
}

function pbkdf2(kind, password, salt, rounds, length) {
  const keyed = native.start(kind, password);
  return fromBlocks(length, (number) => native.iterate(keyed, joinBytes([salt, Uint8Array.of(number >>> 24, number >>> 16, number >>> 8, number)]), rounds));
}

/** RFC 5869. Undefined if `length` is more than it can give. */
function hkdf(kind, secret, salt, info, length) {
  const key = digest(kind, secret, salt);
  let block = new Uint8Array(0);
  return length > 255 * key.length ? undefined : fromBlocks(length, (number) => (block = digest(kind, joinBytes([block, info, Uint8Array.of(number)]), key)));
}

module.exports = { NAMES, digest, hkdf, kindOf, pbkdf2 };
