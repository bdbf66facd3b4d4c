// The URL Standard's parser, taking a part at a time where the standard takes a character. It gives a record:
//   scheme, username, password, port   text, which may be empty
//   host, query, fragment              text, or null
//   path, isOpaque                     the path as it is written, and whether it is not a list of segments

const { parseHost } = require('url/host');
const percent = require('url/percent');

const DEFAULT_PORTS = { __proto__: null, http: '80', https: '443', ws: '80', wss: '443', ftp: '21', file: '' };
const DRIVE = /^[a-z][:|]$/i;
const STARTS_WITH_DRIVE = /^[a-z][:|](?:\/|$)/i;

// A web address in which nothing needs changing, if its path has no dot segments.
const PLAIN = /^(https?):\/\/((?:[a-z\d-]+\.)*[a-z][a-z\d-]*)(\/[\w!$-;=@~]*)?(?:\?([!$%&(-;=?-~]*))?(?:#([!#-;=?-_a-~]*))?$/;

const isSpecial = (url) => url.scheme in DEFAULT_PORTS;
const mayHaveDots = (path) => path.includes('/.') || path.includes('/%2');
const newRecord = (scheme, host, path, isOpaque, query, fragment) => ({ scheme, username: '', password: '', host, port: '', path, isOpaque, query, fragment });
const withoutBreaks = (text) => text.replace(/[\t\n\r]/g, '');

/** The text before the first `mark`, and the text after it or null. */
function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text, null] : [text.slice(0, at), text.slice(at + 1)];
}

function withoutLastSegment(url, path) {
  return url.scheme === 'file' && /^\/[a-z]:$/i.test(path) ? path : path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

/** Sets the path to `start` followed by the segments of `text`. */
function setPath(url, start, text) {
  const encoded = percent.encodePath(text);
  const isFile = url.scheme === 'file';
  url.path = `${start}/${encoded}`;
  if (!isFile && !mayHaveDots(`/${encoded}`)) return;
  let path = start;
  encoded.split('/').forEach((segment, i, { length }) => {
    const dots = segment.length <= 6 ? segment.replace(/%2e/gi, '.') : '';
    if (dots === '..') path = withoutLastSegment(url, path);
    if (dots !== '.' && dots !== '..') path += isFile && !path && DRIVE.test(segment) ? `/${segment[0]}:` : `/${segment}`;
    else if (i === length - 1) path += '/';
  });
  url.path = path;
}

function setPort(url, digits) {
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return false;
  const port = digits && `${Number(digits)}`;
  url.port = port === DEFAULT_PORTS[url.scheme] ? '' : port;
  return true;
}

function setQuery(url, text) {
  url.query = (isSpecial(url) ? percent.encodeSpecialQuery : percent.encodeQuery)(text);
}

/** The host, and what follows its colon or null. */
function splitPort(text) {
  const hostEnd = text.includes('[') ? /^(?:\[[^\]]*\]?|[^:[])*/.exec(text)[0].length : text.indexOf(':');
  return hostEnd < 0 || hostEnd === text.length ? [text, null] : [text.slice(0, hostEnd), text.slice(hostEnd + 1)];
}

function parseFileHost(text) {
  const host = text && parseHost(text, true);
  return host === 'localhost' ? '' : host;
}

/** `text` follows the two slashes. */
function parseAuthorityAndPath(url, text) {
  const special = isSpecial(url);
  const [authority, path] = cut(special && text[0] === '/' ? text.replace(/^\/+/, '') : text, '/');
  const at = authority.lastIndexOf('@');
  if (at >= 0) [url.username, url.password] = cut(authority.slice(0, at), ':').map((part) => percent.encodeUserinfo(part ?? ''));
  const [host, port] = splitPort(authority.slice(at + 1));
  if (!host && (special || authority)) return false;
  url.host = parseHost(host, special);
  if (special || path !== null) setPath(url, '', path ?? '');
  return url.host !== null && (port === null || setPort(url, port));
}

function parseRelative(url, text, base) {
  if (text.startsWith('//')) return parseAuthorityAndPath(url, text.slice(2));
  const { username, password, host, port, path, query } = base;
  Object.assign(url, { username, password, host, port });
  if (!text) Object.assign(url, { path, query });
  else if (text[0] === '/') setPath(url, '', text.slice(1));
  else setPath(url, withoutLastSegment(url, path), text);
  return true;
}

function parseFile(url, text, base) {
  url.host = base?.host ?? '';
  if (text.startsWith('//')) {
    const [host, path] = cut(text.slice(2), '/');
    url.host = DRIVE.test(host) ? '' : parseFileHost(host);
    setPath(url, '', DRIVE.test(host) ? text.slice(2) : (path ?? ''));
  } else if (text[0] === '/') {
    const [drive = ''] = (base && !STARTS_WITH_DRIVE.test(text.slice(1)) && /^\/[a-z]:(?=\/|$)/i.exec(base.path)) || [];
    setPath(url, drive, text.slice(1));
  } else if (base && !STARTS_WITH_DRIVE.test(text)) {
    parseRelative(url, text, base);
  } else {
    setPath(url, '', text);
  }
  return url.host !== null;
}

/** `text` lies between the scheme and the query. `base` is given only if the text may be relative to it. */
function parseHierarchy(url, text, base) {
  if (url.scheme === 'file') return parseFile(url, text, base);
  if (base) return parseRelative(url, text, base);
  if (isSpecial(url) || text.startsWith('//')) return parseAuthorityAndPath(url, text.startsWith('//') ? text.slice(2) : text);
  url.isOpaque = text[0] !== '/';
  if (url.isOpaque) url.path = percent.encodeControls(text).replace(/ $/, '%20');
  else setPath(url, '', text.slice(1));
  return true;
}

function trimmed(text) {
  let [start, end] = [0, text.length];
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (start < end && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

/** `base` is a record, or undefined. Gives null if the URL is invalid. */
function parse(input, base) {
  const plain = PLAIN.exec(input);
  if (plain && !mayHaveDots(plain[3] ?? '')) return newRecord(plain[1], plain[2], plain[3] ?? '/', false, plain[4] ?? null, plain[5] ?? null);

  const [front, fragment] = cut(withoutBreaks(trimmed(input)), '#');
  const [main, query] = cut(front, '?');
  const written = /^[a-z][a-z\d+.-]*:/i.exec(main)?.[0] ?? '';
  if (!written && (!base || (base.isOpaque && (front || fragment === null)))) return null;

  const scheme = written ? written.slice(0, -1).toLowerCase() : base.scheme;
  const url = newRecord(scheme, null, '', !written && base.isOpaque, null, null);
  const rest = isSpecial(url) ? main.slice(written.length).replaceAll('\\', '/') : main.slice(written.length);
  const usesBase = !written || (isSpecial(url) && base?.scheme === scheme);
  if (!parseHierarchy(url, rest, usesBase ? base : undefined)) return null;
  if (query !== null) setQuery(url, query);
  if (fragment !== null) url.fragment = percent.encodeFragment(fragment);
  return url;
}

const hostAndPort = ({ host, port }) => (port ? `${host}:${port}` : (host ?? ''));

function serialize(url) {
  const { username, password, path, query, fragment } = url;
  const credentials = username || password ? `${username}${password && `:${password}`}@` : '';
  const authority = url.host !== null ? `//${credentials}${hostAndPort(url)}` : path.startsWith('//') ? '/.' : '';
  return `${url.scheme}:${authority}${path}${query === null ? '' : `?${query}`}${fragment === null ? '' : `#${fragment}`}`;
}

function originOf(url) {
  const source = url.scheme === 'blob' ? parse(url.path) : url;
  const hasOrigin = source === url ? isSpecial(url) && url.scheme !== 'file' : /^https?$/.test(source?.scheme);
  return hasOrigin ? `${source.scheme}://${hostAndPort(source)}` : 'null';
}

module.exports = { hostAndPort, isSpecial, originOf, parse, parseFileHost, serialize, setPath, setPort, setQuery, splitPort, withoutBreaks };
