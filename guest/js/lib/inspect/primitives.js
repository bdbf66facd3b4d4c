// How strings, numbers and the other primitives are shown.

const NEEDS_CARE = /[\x00-\x1f'\\\x7f-\x9f\ud800-\udfff]/;
const TO_ESCAPE = /[\x00-\x1f\\\x7f-\x9f\ud800-\udfff]/gu;
const SHORT_ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\' };

function escapeCharacter(character) {
  const hex = character.charCodeAt(0).toString(16);
  return SHORT_ESCAPES[character] ?? (hex.length === 4 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, '0')}`);
}

const escapeControls = (text) => text.replace(TO_ESCAPE, escapeCharacter);

/** Picks the first kind of quotation mark that the text does not use. */
function quote(text) {
  if (!NEEDS_CARE.test(text)) return `'${text}'`;
  const body = escapeControls(text);
  if (!text.includes("'")) return `'${body}'`;
  if (!text.includes('"')) return `"${body}"`;
  if (!text.includes('`') && !text.includes('${')) return `\`${body}\``;
  return `'${body.replaceAll("'", "\\'")}'`;
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

function withSeparators(digits) {
  if (!/^-?[\d.]+$/.test(digits)) return digits;
  const [whole, fraction] = digits.split('.');
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, '_');
  return fraction === undefined ? grouped : `${grouped}.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}`;
}

/** For a number or a BigInt. */
function numberText(number, separators) {
  if (Object.is(number, -0)) return '-0';
  const digits = separators ? withSeparators(`${number}`) : `${number}`;
  return typeof number === 'bigint' ? `${digits}n` : digits;
}

function showString(text, options, indent) {
  const excess = text.length - options.maxStringLength;
  const rest = excess > 0 ? `... ${plural(excess, 'more character')}` : '';
  if (excess > 0) text = text.slice(0, options.maxStringLength);
  const tooLong = options.compact !== true && text.length > 16 && text.length > options.breakLength - indent - 4;
  if (!tooLong || !text.includes('\n')) return options.stylize(quote(text), 'string') + rest;
  const lines = text.match(/[^\n]*\n|[^\n]+/g).map((line) => options.stylize(quote(line), 'string'));
  return lines.join(` +\n${' '.repeat(indent + 2)}`) + rest;
}

function showPrimitive(value, options, indent) {
  const type = typeof value;
  if (type === 'string') return showString(value, options, indent);
  if (type === 'number' || type === 'bigint') return options.stylize(numberText(value, options.numericSeparator), type);
  return options.stylize(String(value), value === null ? 'null' : type);
}

module.exports = { escapeControls, numberText, plural, quote, showPrimitive };
