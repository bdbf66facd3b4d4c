// csv-parse, for files as spreadsheets save them. Left alone, it misreads some of those without an error.

const { note } = binding('core');

/** A byte order mark is taken off by default, and UTF-16 is told by it. Otherwise it ends up in the first column's name. */
const withDefaults = (options) => ({ bom: true, ...options });

/** `input` is the text or bytes that come first. */
function checkStart(input, { delimiter, encoding }) {
  if (typeof input !== 'string' && !ArrayBuffer.isView(input)) return;
  const isText = typeof input === 'string';
  const start = isText ? input.slice(0, 4096) : Buffer.from(input.buffer, input.byteOffset, Math.min(input.byteLength, 1 << 16)).toString();
  const header = start.split('\n', 1)[0];
  const other = /[;\t]/.exec(header)?.[0];
  if (delimiter === undefined && other && !header.includes(',')) {
    note(`csv-parse splits at commas, and the first line has none. Pass { delimiter: ${JSON.stringify(other)} }.`);
  }
  if (!isText && encoding === undefined && !(input[0] === 0xff && input[1] === 0xfe) && start.slice(0, -3).includes('\ufffd')) {
    note("csv-parse was given bytes that are not UTF-8. Decode them first, as with new TextDecoder('windows-1252').decode(bytes).");
  }
}

module.exports = { checkStart, withDefaults };
