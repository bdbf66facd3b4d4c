// Percent-encoding, as the URL Standard has it. The text given must be well-formed.

const escapeRun = (run) => encodeURIComponent(run).replaceAll("'", '%27');

/** `unsafe` matches a run of characters to encode. */
const encoder = (unsafe) => (text) => text.replace(unsafe, escapeRun);

const escapeInForm = (found) => (found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`);

/** A stray "%" stays, and malformed UTF-8 gives U+FFFD. */
function percentDecode(text) {
  if (!text.includes('%')) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    const { fromUtf8 } = require('buffer/encodings');
    return text.replace(/(?:%[\da-f]{2})+/gi, (run) => fromUtf8(Uint8Array.fromHex(run.replaceAll('%', ''))));
  }
}

function parseForm(text) {
  const pairs = [];
  for (const field of text.replaceAll('+', ' ').split('&')) {
    const at = field.indexOf('=');
    if (field) pairs.push(at < 0 ? [percentDecode(field), ''] : [percentDecode(field.slice(0, at)), percentDecode(field.slice(at + 1))]);
  }
  return pairs;
}

function serializeForm(pairs) {
  const fields = pairs.map((pair) => `${encodeURIComponent(pair[0])}=${encodeURIComponent(pair[1])}`);
  return fields.join('&').replace(/[!'()~]|%20/g, escapeInForm);
}

module.exports = {
  encodeControls: encoder(/[^ -~]+/g),
  encodeFragment: encoder(/[\0- "<>`\x7f-\uffff]+/g),
  encodeQuery: encoder(/[\0- "#<>\x7f-\uffff]+/g),
  encodeSpecialQuery: encoder(/[\0- "#'<>\x7f-\uffff]+/g),
  encodePath: encoder(/[\0- "#<>?^`{}\x7f-\uffff]+/g),
  encodeUserinfo: encoder(/[\0- "#/:-@[-^`{|}\x7f-\uffff]+/g),
  parseForm,
  percentDecode,
  serializeForm,
};
