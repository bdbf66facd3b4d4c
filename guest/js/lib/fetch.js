// fetch. The core checks each request, follows redirects and unpacks the body; src/core/abi.h has the format.

const { Request, stateOf } = require('fetch/request');
const { fixedResponse } = require('fetch/response');

const native = binding('tools');
const send = native.caller('@fetch');

const DEFAULT_HEADERS = { accept: '*/*', 'user-agent': 'node' };
const WITHOUT_BODY = [204, 205, 304];
const CODES = { TIMED_OUT: 'ETIMEDOUT', TOO_BIG: 'EFBIG' };
const NEWLINE = 10;

/** Node says only "fetch failed", and leaves the reason in `cause`, which a model seldom prints. */
function failure(text, otherwise) {
  const [, code = otherwise, message] = /^(?:(E[A-Z]+): )?(.*)$/s.exec(text);
  const cause = Object.assign(new Error(message), { code });
  return Object.assign(new TypeError(`fetch failed: ${message}`, { cause }), { code });
}

const latin1 = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');

function responseFrom(answer, method) {
  const headAt = answer.indexOf(NEWLINE) + 1;
  const [status, redirects, , headLength, url] = latin1(answer.subarray(0, headAt)).split(' ');
  const bodyAt = headAt + Number(headLength);
  const [first, ...lines] = latin1(answer.subarray(headAt, bodyAt)).split('\r\n').slice(0, -2);
  return fixedResponse(method === 'HEAD' || WITHOUT_BODY.includes(Number(status)) ? null : answer.subarray(bodyAt), {
    status: Number(status),
    statusText: first.slice('HTTP/1.1 200 '.length),
    headers: lines.map((line) => [line.slice(0, line.indexOf(':')), line.slice(line.indexOf(':') + 1)]),
    url,
    redirected: redirects !== '0',
    type: 'basic',
  });
}

function dataResponse(url) {
  const [, type, isBase64, escaped] = /^data: *([^,]*?)(; *base64)? *,([^#]*)/i.exec(url) ?? [];
  if (escaped === undefined) throw failure('a data: URL needs a comma before its content', 'EINVAL');
  const text = escaped.replace(/%([0-9a-f]{2})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
  const body = Uint8Array.from(isBase64 ? atob(text) : text, (character) => character.charCodeAt(0));
  const headers = { 'content-type': type.startsWith(';') ? `text/plain${type}` : type || 'text/plain;charset=US-ASCII' };
  return fixedResponse(body, { headers, statusText: 'OK', url, type: 'basic' });
}

function untilAborted(promise, signal) {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => {
      native.abandon(promise);
      reject(signal.reason);
    };
    promise.then(resolve, reject).then(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
  });
}

exports.fetch = async function fetch(input, init = undefined) {
  const { method, url, headers, body, redirect, signal, integrity } = stateOf(new Request(input, init));
  signal?.throwIfAborted();
  if (integrity) throw failure('`integrity` is not supported; compare a digest from crypto.subtle instead', 'EINVAL');
  if (url.startsWith('data:')) return dataResponse(url);
  const content = await untilAborted(Promise.resolve(body?.read()), signal);
  signal?.throwIfAborted();
  const request = { method, url, headers: { ...DEFAULT_HEADERS, ...Object.fromEntries(headers) }, body: content ?? null, redirect, decompress: true };
  let answer;
  try {
    answer = await untilAborted(send(request), signal);
  } catch (error) {
    throw signal?.aborted ? signal.reason : failure(error.message, CODES[error.code] ?? error.code);
  }
  return responseFrom(answer, method);
};
