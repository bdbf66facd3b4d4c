// Secret keys, in Node's form and in the web's.

const { CLONE, INTERNAL, checkInternal, expose, markAsHandles, pick, printAs } = require('web/interface');

const FIELDS = ['type', 'extractable', 'algorithm', 'usages'];

/** The bytes of each key. */
const secrets = new WeakMap();

class KeyObject {
  constructor(token, secret) {
    checkInternal(token);
    secrets.set(this, secret);
  }

  get type() {
    return 'secret';
  }

  equals(other) {
    if (!(other instanceof KeyObject)) throw require('errors').wrongType('otherKeyObject', 'an instance of KeyObject', other);
    return binding('crypto').sameBytes(secrets.get(this), secrets.get(other));
  }

  get [Symbol.toStringTag]() {
    return 'KeyObject';
  }

  [CLONE]() {
    return new this.constructor(INTERNAL, secrets.get(this));
  }
}

class SecretKeyObject extends KeyObject {
  get symmetricKeySize() {
    return secrets.get(this).length;
  }

  export(options) {
    const bytes = Buffer.from(secrets.get(this));
    return options?.format === 'jwk' ? { kty: 'oct', k: bytes.toString('base64url') } : bytes;
  }
}

class CryptoKey {
  #fields;

  static {
    for (const field of FIELDS) {
      Object.defineProperty(this.prototype, field, {
        get() {
          return this.#fields[field];
        },
        configurable: true,
      });
    }
  }

  constructor(token, secret, fields) {
    checkInternal(token);
    secrets.set(this, secret);
    this.#fields = { type: 'secret', ...fields };
  }

  [CLONE]() {
    return new CryptoKey(INTERNAL, secrets.get(this), this.#fields);
  }
}

expose(CryptoKey);
printAs(CryptoKey, (key) => pick(key, FIELDS), { shallower: 1 });
markAsHandles(CryptoKey, KeyObject);

module.exports = { CryptoKey, KeyObject, SecretKeyObject, secrets };
