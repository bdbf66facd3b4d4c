// Between a FormData and a body of the type multipart/form-data.

const { decode, encode } = binding('buffer');
const { LATIN1, fromUtf8, joinBytes, toUtf8 } = require('buffer/encodings');
const { File, bytesOfBlob } = require('web/blob');

const withCrlf = (text) => text.replace(/\r\n?|\n/g, '\r\n');
const quoted = (name) => `"${name.replace(/[\r\n"]/g, encodeURIComponent)}"`;
const bytesOfLatin1 = (text) => new Uint8Array(encode(text, LATIN1));
const malformed = () => new TypeError('Failed to parse body as FormData.');

function encodeMultipart(form) {
  const boundary = `----formdata-hutch-${require('crypto/random').randomUUID()}`;
  const parts = Array.from(form, ([name, value]) => {
    const opening = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
    if (typeof value === 'string') return toUtf8(`${opening}\r\n\r\n${withCrlf(value)}\r\n`);
    const head = `${opening}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || 'application/octet-stream'}\r\n\r\n`;
    return [toUtf8(head), bytesOfBlob(value), toUtf8('\r\n')];
  });
  return { bytes: joinBytes([...parts.flat(), toUtf8(`--${boundary}--\r\n`)]), type: `multipart/form-data; boundary=${boundary}` };
}

function parameterOf(header, wanted) {
  for (const [, name, inQuotes, bare] of header.matchAll(/;\s*([^\s;=]+)=(?:"([^"]*)"|([^\s;]*))/g)) {
    if (name.toLowerCase() === wanted) return (inQuotes ?? bare).replace(/%0A|%0D|%22/g, decodeURIComponent);
  }
  return undefined;
}

/** `part` has a character for each byte. */
function decodePart(part) {
  const headEnd = part.indexOf('\r\n\r\n');
  const head = fromUtf8(bytesOfLatin1(part.slice(0, Math.max(headEnd, 0))));
  const disposition = /^content-disposition:\s*form-data(.*)/im.exec(head)?.[1] ?? '';
  const [name, filename] = [parameterOf(disposition, 'name'), parameterOf(disposition, 'filename')];
  if (name === undefined) throw malformed();
  const content = bytesOfLatin1(part.slice(headEnd + 4));
  const type = /^content-type:(.*)/im.exec(head)?.[1].trim() ?? 'text/plain';
  return [name, filename === undefined ? fromUtf8(content) : new File([content], filename, { type })];
}

/** Gives [name, value] pairs. */
function decodeMultipart(bytes, type) {
  const boundary = parameterOf(type, 'boundary');
  const [, ...parts] = `\r\n${decode(bytes, LATIN1)}`.split(`\r\n--${boundary}`);
  if (!boundary || !parts.pop()?.startsWith('--')) throw malformed();
  return parts.map(decodePart);
}

module.exports = { decodeMultipart, encodeMultipart };
