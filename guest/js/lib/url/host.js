// The URL Standard's host parser. Each parser gives the host as it is written in a URL, or null if it is invalid.

const { encodeControls, percentDecode } = require('url/percent');

const FORBIDDEN_IN_HOST = /[\0\t\n\r #/:<>?@[\\\]^|]/;
const FORBIDDEN_IN_DOMAIN = /[\0- #%/:<>?@[\\\]^|\x7f]/;
const PLAIN_DOMAIN = /^(?:[a-z\d-]+\.)*[a-z][a-z\d-]*$/;
const ENDS_IN_NUMBER = /(?:^|\.)(?:\d+|0x[\da-f]*)\.?$/;
const DOTTED_QUAD = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
const IDNA_RULES = { checkBidi: true, checkJoiners: true };

function parseIpv4Number(text) {
  if (/^0x[\da-f]*$/.test(text)) return parseInt(`0${text.slice(2)}`, 16);
  if (/^0[0-7]*$/.test(text)) return parseInt(text, 8);
  return /^[1-9]\d*$/.test(text) ? Number(text) : NaN;
}

function parseIpv4(text) {
  const numbers = text.replace(/\.$/, '').split('.').map(parseIpv4Number);
  const last = numbers.pop();
  if (numbers.length > 3 || !numbers.every((number) => number < 256) || !(last < 256 ** (4 - numbers.length))) return null;
  const address = numbers.reduce((sum, number, i) => sum + number * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.');
}

function serializeIpv6(pieces) {
  const text = pieces.map((piece) => piece.toString(16)).join(':');
  let longest;
  for (const zeros of text.matchAll(/\b0(?::0\b)+/g)) if (!longest || zeros[0].length > longest[0].length) longest = zeros;
  if (!longest) return text;
  return `${text.slice(0, Math.max(longest.index - 1, 0))}::${text.slice(longest.index + longest[0].length + 1)}`;
}

function parseIpv6(given) {
  const tailAt = given.lastIndexOf(':') + 1;
  const tail = given.slice(tailAt);
  let text = given;
  if (DOTTED_QUAD.test(tail)) {
    const [a, b, c, d] = tail.split('.').map(Number);
    text = `${given.slice(0, tailAt)}${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  }
  const [before, after, ...more] = text.split('::').map((half) => (half ? half.split(':') : []));
  const missing = 8 - before.length - (after?.length ?? 0);
  if (more.length || (after ? missing < 1 : missing !== 0)) return null;
  const pieces = [...before, ...Array(missing).fill('0'), ...(after ?? [])];
  return pieces.every((piece) => /^[\da-f]{1,4}$/i.test(piece)) ? `[${serializeIpv6(pieces.map((piece) => parseInt(piece, 16)))}]` : null;
}

/** The tables for international names are loaded only for such a name. */
const domainToAscii = (domain) => (/[^\0-\x7f]/.test(domain) ? require('packages/idna').toASCII(domain, IDNA_RULES) : domain.toLowerCase());

function domainToUnicode(domain) {
  const decodeLabel = (label) => {
    const { domain: decoded, error } = require('packages/idna').toUnicode(label, IDNA_RULES);
    return error ? label : decoded;
  };
  return domain.replace(/(?<=^|\.)xn--[^.]*/g, decodeLabel);
}

function parseHost(text, isSpecial) {
  if (PLAIN_DOMAIN.test(text)) return text;
  if (text[0] === '[') return text.endsWith(']') ? parseIpv6(text.slice(1, -1)) : null;
  if (!isSpecial) return FORBIDDEN_IN_HOST.test(text) ? null : encodeControls(text);
  const domain = domainToAscii(percentDecode(text));
  if (!domain || FORBIDDEN_IN_DOMAIN.test(domain)) return null;
  return ENDS_IN_NUMBER.test(domain) ? parseIpv4(domain) : domain;
}

module.exports = { domainToAscii, domainToUnicode, parseHost };
