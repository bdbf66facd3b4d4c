// atob and btoa, with Node's errors.

const { decode, encode } = binding('buffer');
const { BASE64, LATIN1 } = require('buffer/encodings');
const { needArguments } = require('web/interface');

const refuse = (message) => new DOMException(message, 'InvalidCharacterError');
const recode = (text, from, to) => decode(new Uint8Array(encode(text, from)), to);

function btoa(input) {
  needArguments(arguments.length, 'input');
  const text = `${input}`;
  const bytes = new Uint8Array(encode(text, LATIN1));
  if (decode(bytes, LATIN1) !== text) throw refuse('Invalid character');
  return decode(bytes, BASE64);
}

function atob(input) {
  needArguments(arguments.length, 'input');
  const text = `${input}`;
  const bytes = new Uint8Array(encode(text, BASE64));
  if (decode(bytes, BASE64) === text) return decode(bytes, LATIN1);
  const dense = text.replace(/[\t\n\f\r ]/g, '');
  const digits = dense.length % 4 ? dense : dense.replace(/==?$/, '');
  if (/[^A-Za-z0-9+/]/.test(digits)) throw refuse('Invalid character');
  if (digits.length % 4 === 1) throw refuse('The string to be decoded is not correctly encoded.');
  return recode(digits, BASE64, LATIN1);
}

module.exports = { atob, btoa };
