// What assigning to each property of a URL does to its record. A value that does not fit changes nothing.

const { parseHost } = require('url/host');
const { isSpecial, parseFileHost, setPath, setPort, setQuery, splitPort, withoutBreaks } = require('url/parser');
const { encodeFragment, encodeUserinfo } = require('url/percent');

const mayHavePort = (url) => Boolean(url.host) && url.scheme !== 'file';
const needsHost = (url) => Boolean(url.username || url.password || url.port);

function setLeadingDigitsAsPort(url, text) {
  const [digits] = /^\d*/.exec(text);
  if (digits) setPort(url, digits);
}

function setHost(url, value, takesPort) {
  if (url.isOpaque) return;
  const [text] = withoutBreaks(value).split(isSpecial(url) ? /[/?#\\]/ : /[/?#]/, 1);
  if (url.scheme === 'file') {
    url.host = parseFileHost(text) ?? url.host;
    return;
  }
  const [name, port] = splitPort(text);
  if (port !== null && !takesPort) return;
  if (!name && (port !== null || isSpecial(url) || needsHost(url))) return;
  const host = parseHost(name, isSpecial(url));
  if (host === null) return;
  url.host = host;
  setLeadingDigitsAsPort(url, port ?? '');
}

module.exports = {
  protocol(url, value) {
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(withoutBreaks(value))?.[0].toLowerCase();
    if (!scheme || isSpecial({ scheme }) !== isSpecial(url)) return;
    if ((scheme === 'file' && needsHost(url)) || (url.scheme === 'file' && !url.host)) return;
    url.scheme = scheme;
    setPort(url, url.port);
  },

  username(url, value) {
    if (mayHavePort(url)) url.username = encodeUserinfo(value);
  },

  password(url, value) {
    if (mayHavePort(url)) url.password = encodeUserinfo(value);
  },

  host: (url, value) => setHost(url, value, true),
  hostname: (url, value) => setHost(url, value, false),

  port(url, value) {
    if (!value) url.port = '';
    else if (mayHavePort(url)) setLeadingDigitsAsPort(url, withoutBreaks(value));
  },

  pathname(url, value) {
    if (url.isOpaque) return;
    const text = isSpecial(url) ? withoutBreaks(value).replaceAll('\\', '/') : withoutBreaks(value);
    if (text || isSpecial(url) || url.host === null) setPath(url, '', text.replace(/^\//, ''));
    else url.path = '';
  },

  search(url, value) {
    if (value) setQuery(url, withoutBreaks(value.replace(/^\?/, '')));
    else url.query = null;
  },

  hash(url, value) {
    url.fragment = value ? encodeFragment(withoutBreaks(value.replace(/^#/, ''))) : null;
  },
};
