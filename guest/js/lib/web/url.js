// URL.

const { hostAndPort, originOf, parse, serialize } = require('url/parser');
const { expose, needArguments, refuseCloning, wellFormed } = require('web/interface');

function parseWithBase(input, baseText) {
  const base = baseText === undefined ? undefined : parse(wellFormed(baseText));
  return base === null ? null : parse(wellFormed(input), base);
}

function invalid(input, base) {
  const error = Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input: `${input}` });
  return base === undefined ? error : Object.assign(error, { base: `${base}` });
}

const READERS = {
  protocol: (url) => `${url.scheme}:`,
  username: (url) => url.username,
  password: (url) => url.password,
  host: hostAndPort,
  hostname: (url) => url.host ?? '',
  port: (url) => url.port,
  pathname: (url) => url.path,
  search: (url) => (url.query ? `?${url.query}` : ''),
  hash: (url) => (url.fragment ? `#${url.fragment}` : ''),
};

class URL {
  #parsed;
  #params;
  // The query is written only when it is next needed, so that many changes to the parameters take linear time.
  #paramsChanged = false;

  static {
    for (const [name, read] of Object.entries(READERS)) {
      Object.defineProperty(this.prototype, name, {
        get() {
          return read(this.#record);
        },
        set(value) {
          const text = wellFormed(value);
          require('url/setters')[name](this.#record, text);
          if (name === 'search' && this.#params) this.#linkParams();
        },
        configurable: true,
      });
    }
  }

  constructor(input, base = undefined) {
    needArguments(arguments.length, 'url');
    this.#parsed = parseWithBase(input, base);
    if (!this.#parsed) throw invalid(input, base);
  }

  get #record() {
    if (this.#paramsChanged) this.#parsed.query = this.#params.toString() || null;
    this.#paramsChanged = false;
    return this.#parsed;
  }

  #linkParams() {
    const { URLSearchParams, link } = require('web/search-params');
    this.#paramsChanged = false;
    return link((this.#params ??= new URLSearchParams()), this.#parsed.query ?? '', () => (this.#paramsChanged = true));
  }

  get href() {
    return serialize(this.#record);
  }

  set href(input) {
    const parsed = parseWithBase(input);
    if (!parsed) throw invalid(input);
    this.#parsed = parsed;
    if (this.#params) this.#linkParams();
  }

  get origin() {
    return originOf(this.#parsed);
  }

  get searchParams() {
    return this.#params ?? this.#linkParams();
  }

  toString() {
    return serialize(this.#record);
  }

  toJSON() {
    return serialize(this.#record);
  }

  static canParse(input, base = undefined) {
    needArguments(arguments.length, 'url');
    return parseWithBase(input, base) !== null;
  }

  static parse(input, base = undefined) {
    needArguments(arguments.length, 'url');
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  static createObjectURL(blob) {
    if (!(blob instanceof Blob)) throw require('errors').wrongType('obj', 'an instance of Blob', blob);
    const id = `blob:nodedata:${require('crypto/random').randomUUID()}`;
    require('web/blob').objectUrls.set(id, blob);
    return id;
  }

  static revokeObjectURL(id) {
    require('web/blob').objectUrls.delete(`${id}`);
  }
}

expose(URL, ['href', 'origin', 'protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'searchParams', 'hash'], { tooDeep: '% {}' });
refuseCloning(URL);

module.exports = { URL };
