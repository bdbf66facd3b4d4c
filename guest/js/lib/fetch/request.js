// Request.

const { TOKEN, absoluteUrl, byteString, checkInit, needCount } = require('fetch/arguments');
const { bodyFrom, defineMessage } = require('fetch/body');
const { Headers } = require('fetch/headers');
const { expose, markAsHandles, refuseCloning } = require('web/interface');

const DEFAULTS = {
  method: 'GET',
  url: '',
  headers: undefined,
  destination: '',
  referrer: 'about:client',
  referrerPolicy: '',
  mode: 'cors',
  credentials: 'same-origin',
  cache: 'default',
  redirect: 'follow',
  integrity: '',
  keepalive: false,
  isReloadNavigation: false,
  isHistoryNavigation: false,
};

const CHOICES = {
  referrerPolicy: ['', 'no-referrer', 'no-referrer-when-downgrade', 'same-origin', 'origin', 'strict-origin'].concat(
    ['origin-when-cross-origin', 'strict-origin-when-cross-origin', 'unsafe-url'],
  ),
  mode: ['same-origin', 'no-cors', 'cors'],
  credentials: ['omit', 'same-origin', 'include'],
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  redirect: ['follow', 'manual', 'error'],
};

function checkMethod(given) {
  const method = byteString(given);
  if (!TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

function checkUrl(text) {
  const url = absoluteUrl(text);
  if (url.username || url.password) throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${text}`);
  return url.href;
}

function applyOptions(state, init) {
  for (const [name, choices] of Object.entries(CHOICES)) {
    if (init[name] === undefined) continue;
    state[name] = `${init[name]}`;
    if (!choices.includes(state[name])) throw new TypeError(`RequestInit.${name}: ${state[name]} is not an accepted type. Expected one of ${choices.join(', ')}.`);
  }
  if (init.method !== undefined) state.method = checkMethod(init.method);
  if (init.referrer !== undefined) state.referrer = init.referrer === '' ? '' : absoluteUrl(init.referrer).href;
  if (init.integrity !== undefined) state.integrity = `${init.integrity}`;
  if (init.keepalive !== undefined) state.keepalive = Boolean(init.keepalive);
  if (init.signal !== undefined) state.signal = init.signal === null ? undefined : AbortSignal.any([init.signal]);
  state.headers = new Headers(init.headers === undefined ? state.headers : init.headers);
}

function applyBody(state, { body, duplex }) {
  if (body == null && !state.body) return;
  if (state.method === 'GET' || state.method === 'HEAD') throw new TypeError('Request with GET/HEAD method cannot have body.');
  if (body?.[Symbol.asyncIterator] && duplex !== 'half') throw new TypeError('RequestInit: duplex option is required when sending a body.');
  if (body == null && state.body.isUnusable) throw new TypeError('Cannot construct a Request with a Request object that has already been used.');
  state.body = body == null ? state.body.move() : bodyFrom(body, state.headers);
}

let stateOf;

class Request {
  #state;

  static {
    stateOf = (request) => request.#state;
  }

  constructor(input, given = undefined) {
    needCount(arguments.length, 1, 'Request constructor');
    const init = checkInit(given, 'Request constructor');
    this.#state = Object(input) === input && #state in input ? { ...input.#state } : { ...DEFAULTS, url: checkUrl(`${input}`) };
    applyOptions(this.#state, init);
    applyBody(this.#state, init);
  }

  get signal() {
    return (this.#state.signal ??= new AbortController().signal);
  }

  get duplex() {
    return 'half';
  }

  clone() {
    const { url, body, headers } = this.#state;
    if (body?.isUnusable) throw new TypeError('unusable');
    const copy = new Request(url);
    copy.#state = { ...this.#state, headers: new Headers(headers), body: body?.clone() };
    return copy;
  }
}

defineMessage(Request, stateOf, Object.keys(DEFAULTS));
expose(Request, [...Object.keys(DEFAULTS), 'signal'], { tooDeep: null });
refuseCloning(Request);
markAsHandles(Request);

module.exports = { Request, stateOf };
