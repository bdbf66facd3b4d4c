// Node's older interface to URLs: url.parse(), url.format() and url.resolve().

const { domainToAscii } = require('url/host');

const FIELDS = ['protocol', 'slashes', 'auth', 'host', 'port', 'hostname', 'hash', 'search', 'query', 'pathname', 'path', 'href'];
const SLASHED = /^(?:https?|ftp|gopher|file|wss?):?$/;
const ALWAYS_ESCAPED = /[\t\n\r "'<>\\^`{|}]/g;

const escapeChar = (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
const isSlashed = (protocol) => SLASHED.test(protocol ?? '');
const invalid = (input) => Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input });

function Url() {
  for (const field of FIELDS) this[field] = null;
}

function setHost(url, text, input) {
  const [, name, port] = /^(.*?)(?::(\d*))?$/s.exec(text);
  const isIpv6 = name.startsWith('[') && name.endsWith(']');
  if (!isIpv6 && name.includes(':')) throw require('errors').wrongValue('url', input, 'Invalid port in url');
  const hostname = name.length > 255 ? '' : isIpv6 ? name.toLowerCase() : domainToAscii(name);
  if (hostname === null || (isIpv6 ? /[\0\t\n\r #%/<>?@\\^|]/ : /[\0\t\n\r #%/:<>?@[\\\]^|]/).test(hostname)) throw invalid(input);
  url.port = port || null;
  url.host = port ? `${hostname}:${port}` : hostname;
  url.hostname = isIpv6 ? hostname.slice(1, -1) : hostname;
}

/** Returns what follows the host. */
function takeAuthority(url, text, input) {
  const [whole] = /^[^#/?]*/.exec(text);
  const authority = whole.replace(/[\t\n\r]/g, '');
  const at = authority.lastIndexOf('@');
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const [host] = /^[^ "%';<>\\^`{|}]*/.exec(authority.slice(at + 1));
  setHost(url, host, input);
  const rest = authority.slice(at + 1 + host.length) + text.slice(whole.length);
  return url.host.startsWith('[') && rest[0] !== '/' ? `/${rest}` : rest;
}

function finish(url) {
  url.path = url.pathname || url.search ? (url.pathname ?? '') + (url.search ?? '') : null;
  url.href = url.format();
  return url;
}

function parseInto(url, input, parsesQuery, slashesDenoteHost) {
  if (typeof input !== 'string') throw require('errors').wrongType('url', 'of type string', input);
  let rest = input.replace(/^[\0- \xa0\ufeff]+|[\0- \xa0\ufeff]+$/g, '').replace(/^[^?#]*/, (front) => front.replaceAll('\\', '/'));
  const isPlainPath = !slashesDenoteHost && !/#|^[^?]*@/.test(rest) && /^\/\/?(?!\/)\S*$/.test(rest);
  const [protocol = ''] = /^[a-z\d.+-]+:/i.exec(rest) ?? [];
  url.protocol = protocol.toLowerCase() || null;
  rest = rest.slice(protocol.length);

  if (!isPlainPath && url.protocol !== 'javascript:') {
    if (rest.startsWith('//') && (slashesDenoteHost || protocol || /^\/\/[^@/]+@[^@/]+/.test(rest))) [url.slashes, rest] = [true, rest.slice(2)];
    if (url.slashes || (protocol && !isSlashed(url.protocol))) rest = takeAuthority(url, rest, input);
    rest = rest.replace(ALWAYS_ESCAPED, escapeChar);
  }
  const [, pathname, search = null, hash = null] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(rest);
  const query = search?.slice(1) ?? null;
  Object.assign(url, { hash, search, query: parsesQuery ? require('node/querystring').parse(query ?? '') : query });
  url.pathname = pathname || (isSlashed(url.protocol) && url.hostname ? '/' : null);
  return finish(url);
}

function parse(input, parsesQuery, slashesDenoteHost) {
  return input instanceof Url ? input : parseInto(new Url(), input, parsesQuery, slashesDenoteHost);
}

function formatAuthority({ auth, host, hostname, port }) {
  if (!host && !hostname) return '';
  const credentials = auth ? `${encodeURIComponent(auth).replaceAll('%3A', ':')}@` : '';
  if (host) return credentials + host;
  return credentials + (hostname.includes(':') && !/^\[.*\]$/.test(hostname) ? `[${hostname}]` : hostname) + (port ? `:${port}` : '');
}

const startingWith = (mark, text) => (text && text[0] !== mark ? mark + text : text || '');

function format(url) {
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : '';
  let authority = formatAuthority(url);
  let pathname = (url.pathname || '').replace(/[#?]/g, escapeChar);
  if (url.slashes || (authority && isSlashed(protocol))) [authority, pathname] = [`//${authority}`, startingWith('/', pathname)];
  else if (protocol === 'file:') authority = '//';
  const query = !url.search && url.query !== null && typeof url.query === 'object' ? require('node/querystring').stringify(url.query) : '';
  const search = startingWith('?', url.search || (query && `?${query}`)).replaceAll('#', '%23');
  return protocol + authority + pathname + search + startingWith('#', url.hash);
}

/** A ".." that would leave the root is dropped, and one that would leave a relative path is kept. */
function withoutDots(path, isRooted) {
  const segments = (path[0] === '/' ? path.slice(1) : path).split('/');
  const kept = [];
  for (const segment of segments) {
    if (segment === '..' && kept.length && kept.at(-1) !== '..') kept.pop();
    else if (segment !== '.' && (segment !== '..' || !isRooted)) kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1))) kept.push('');
  return (isRooted ? '/' : '') + kept.join('/');
}

function mergedPath(base, { pathname }) {
  const merged = pathname[0] === '/' ? pathname : (base.pathname ?? '').replace(/[^/]*$/, '') + pathname;
  return withoutDots(merged, merged[0] === '/' || Boolean(base.host));
}

/** Without slashes, as in mailto:a@b, what parse() took for a host is the start of the path. */
function asPath(url) {
  if (!url.protocol || url.slashes || isSlashed(url.protocol)) return url;
  return { ...url, auth: null, host: null, hostname: null, port: null, pathname: formatAuthority(url) + (url.pathname ?? '') || null };
}

function resolveObject(from, to) {
  if (!from) return to;
  const [source, relative] = [parse(from, false, true), parse(to, false, true)];
  if (relative.protocol && relative.protocol !== source.protocol) {
    const lacksHost = isSlashed(relative.protocol) && !relative.host && relative.protocol !== 'file:' && relative.pathname;
    return lacksHost ? parse(relative.href.replace(/:\/*/, '://')) : relative;
  }
  if (relative.slashes && !relative.protocol) return source.protocol ? parse(source.protocol + relative.href) : relative;
  const [base, given] = [asPath(source), asPath(relative)];
  const result = { ...base, hash: given.hash };
  if (given.host !== null) {
    const auth = given.auth ?? (given.host === base.host ? base.auth : null);
    Object.assign(result, given, { auth, pathname: given.pathname && withoutDots(given.pathname, true) });
  } else if (given.pathname) {
    Object.assign(result, { pathname: mergedPath(base, given), search: given.search });
  } else {
    result.search = given.search ?? base.search;
  }
  const href = format({ ...result, query: null });
  return Object.assign(parse(href, false, true), { href });
}

const resolve = (from, to) => resolveObject(parse(from, false, true), to).href;

Object.assign(Url.prototype, {
  parse(input, parsesQuery, slashesDenoteHost) {
    return parseInto(this, input, parsesQuery, slashesDenoteHost);
  },
  format() {
    return format(this);
  },
  resolve(to) {
    return resolve(this, to);
  },
  resolveObject(to) {
    return resolveObject(this, to);
  },
});

module.exports = { Url, format, parse, resolve, resolveObject };
