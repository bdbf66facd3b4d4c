// node:querystring.

function escape(value) {
  try {
    return encodeURIComponent(value);
  } catch (error) {
    throw error instanceof URIError ? require('errors').coded(URIError, 'ERR_INVALID_URI', 'URI malformed') : error;
  }
}

/** Keeps what is not a valid escape, where decodeURIComponent would throw. */
function unescape(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return `${text}`.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  }
}

function primitiveText(value) {
  return ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value) ? `${value}` : '';
}

function stringify(object, separator, equals, options) {
  if (object === null || typeof object !== 'object') return '';
  const encode = options?.encodeURIComponent ?? querystring.escape;
  const field = (key, value) => encode(key) + (equals || '=') + encode(primitiveText(value));
  return Object.entries(object)
    .flatMap(([key, value]) => (Array.isArray(value) ? value.map((item) => field(key, item)) : field(key, value)))
    .join(separator || '&');
}

function parse(query, separator, equals, options) {
  const result = Object.create(null);
  if (typeof query !== 'string') return result;
  const { maxKeys = 1000, decodeURIComponent: custom } = options ?? {};
  const decode = (text) => (custom ? custom(text.replaceAll('+', '%20')) : querystring.unescape(text.replaceAll('+', ' ')));
  equals = `${equals || '='}`;
  for (const field of query.split(`${separator || '&'}`, maxKeys > 0 && maxKeys < Infinity ? maxKeys : undefined)) {
    if (!field) continue;
    const cut = field.indexOf(equals);
    const key = decode(cut < 0 ? field : field.slice(0, cut));
    const value = cut < 0 ? '' : decode(field.slice(cut + equals.length));
    if (Array.isArray(result[key])) result[key].push(value);
    else result[key] = key in result ? [result[key], value] : value;
  }
  return result;
}

const querystring = { unescape, escape, stringify, encode: stringify, parse, decode: parse };
module.exports = querystring;
