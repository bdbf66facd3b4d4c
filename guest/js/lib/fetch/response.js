// Response.

const { absoluteUrl, byteString, checkInit, needCount } = require('fetch/arguments');
const { bodyFrom, defineMessage } = require('fetch/body');
const { Headers, freeze, isFrozen } = require('fetch/headers');
const { expose, markAsHandles, refuseCloning } = require('web/interface');

const WITHOUT_BODY = [101, 204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

let stateOf;

/** A Response that a script did not construct: its headers are fixed, and `fields` are not checked. */
function fixedResponse(body, { headers, ...fields }) {
  const response = new Response(body, { headers });
  freeze(Object.assign(stateOf(response), fields).headers);
  return response;
}

class Response {
  #state;

  static {
    stateOf = (response) => response.#state;
  }

  constructor(body = null, init = undefined) {
    const { status: givenStatus = 200, statusText: givenText = '', headers: givenHeaders } = checkInit(init, 'Response constructor');
    const [status, statusText, headers] = [givenStatus & 0xffff, byteString(givenText), new Headers(givenHeaders)];
    if (status < 200 || status > 599) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError('Invalid statusText');
    if (body !== null && WITHOUT_BODY.includes(status)) throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    this.#state = { type: 'default', url: '', redirected: false, status, statusText, headers, body: body === null ? undefined : bodyFrom(body, headers) };
  }

  get ok() {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }

  clone() {
    const { body, headers } = this.#state;
    if (body?.isUnusable) throw new TypeError('Response.clone: Body has already been consumed.');
    const copy = new Response();
    copy.#state = { ...this.#state, headers: new Headers(headers), body: body?.clone() };
    if (isFrozen(headers)) freeze(copy.#state.headers);
    return copy;
  }

  static error() {
    return fixedResponse(null, { type: 'error', status: 0 });
  }

  static json(data, init = undefined) {
    needCount(arguments.length, 1, 'Response.json');
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    return new Response(new Blob([text], { type: 'application/json' }), init);
  }

  static redirect(url, status = 302) {
    needCount(arguments.length, 1, 'Response.redirect');
    const location = absoluteUrl(url).href;
    if (!REDIRECTS.includes(Number(status))) throw new RangeError(`Invalid status code ${status}`);
    return fixedResponse(null, { status: Number(status), headers: { location } });
  }
}

defineMessage(Response, stateOf, ['type', 'url', 'redirected', 'status', 'statusText', 'headers']);
expose(Response, ['status', 'statusText', 'headers', 'body', 'bodyUsed', 'ok', 'redirected', 'type', 'url'], { tooDeep: null });
refuseCloning(Response);
markAsHandles(Response);

module.exports = { Response, fixedResponse };
