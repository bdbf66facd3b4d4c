// `navigator`.

const { INTERNAL, checkInternal, expose } = require('web/interface');

const LANGUAGES = Object.freeze(['en-US']);

class Navigator {
  constructor(token = undefined) {
    checkInternal(token);
  }

  get hardwareConcurrency() {
    return 1;
  }

  get language() {
    return LANGUAGES[0];
  }

  get languages() {
    return LANGUAGES;
  }

  get platform() {
    return 'Linux x86_64';
  }

  get userAgent() {
    return 'Node.js/26';
  }
}

expose(Navigator);

module.exports = { navigator: new Navigator(INTERNAL), Navigator };
