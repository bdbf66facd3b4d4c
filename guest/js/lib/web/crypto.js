// The global `crypto`.

const { getRandomValues, randomUUID } = require('crypto/random');
const { INTERNAL, checkInternal, expose } = require('web/interface');

class Crypto {
  constructor(token = undefined) {
    checkInternal(token);
  }

  get subtle() {
    return require('crypto/subtle').subtle;
  }
}

Object.assign(Crypto.prototype, { getRandomValues, randomUUID });
expose(Crypto);

module.exports = { Crypto, crypto: new Crypto(INTERNAL) };
