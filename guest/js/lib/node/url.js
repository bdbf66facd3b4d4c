// node:url.

const { domainToUnicode } = require('url/host');
const { parse: parseRecord } = require('url/parser');
const { URLSearchParams } = require('web/search-params');
const { URL } = require('web/url');

const legacy = () => require('url/legacy');
const refuse = (code, message) => require('errors').coded(TypeError, code, message);

function formatWhatwg(url, options) {
  if (options) require('errors').checkType(options, 'options', 'object');
  const { auth = true, fragment = true, search = true, unicode = false } = options ?? {};
  const record = parseRecord(url.href);
  if (!auth) record.username = record.password = '';
  if (!fragment) record.fragment = null;
  if (!search) record.query = null;
  if (unicode && record.host) record.host = domainToUnicode(record.host);
  return require('url/parser').serialize(record);
}

function format(url, options) {
  if (url instanceof URL) return formatWhatwg(url, options);
  if (typeof url === 'string') return legacy().parse(url).href;
  if (typeof url !== 'object' || url === null) throw require('errors').wrongType('urlObject', 'one of type object or string', url);
  return legacy().format(url);
}

function domainToASCII(domain) {
  const record = parseRecord('ws://x');
  record.host = '';
  require('url/setters').hostname(record, `${domain}`.toWellFormed());
  return record.host;
}

function pathToFileURL(path) {
  if (typeof path !== 'string') throw require('errors').wrongType('path', 'of type string', path);
  const resolved = require('node/path').resolve(path);
  const escaped = resolved.replace(/[\0- #%?[\\\]^|~]/g, (char) => (char === '~' ? '%7E' : encodeURIComponent(char)));
  return new URL(`file://${escaped}${path.endsWith('/') && resolved !== '/' ? '/' : ''}`);
}

function fileURLToPath(given) {
  const url = typeof given === 'string' ? new URL(given) : given;
  if (!url?.href || !url.protocol) throw require('errors').wrongType('path', 'of type string or an instance of URL', given);
  if (url.protocol !== 'file:') throw refuse('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.hostname) throw refuse('ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname)) throw refuse('ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
  return decodeURIComponent(url.pathname);
}

function urlToHttpOptions(url) {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const options = { __proto__: null, ...url, protocol, hostname: hostname.replace(/^\[(.*)\]$/, '$1'), hash, search, pathname, path: pathname + search, href };
  if (port) options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

module.exports = {
  get Url() {
    return legacy().Url;
  },
  parse: (text, parsesQuery, slashesDenoteHost) => legacy().parse(text, parsesQuery, slashesDenoteHost),
  resolve: (from, to) => legacy().resolve(from, to),
  resolveObject: (from, to) => legacy().resolveObject(from, to),
  format,
  URL,
  URLSearchParams,
  domainToASCII,
  domainToUnicode: (domain) => domainToUnicode(domainToASCII(domain)),
  pathToFileURL,
  fileURLToPath,
  urlToHttpOptions,
};
