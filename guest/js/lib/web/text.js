// TextEncoder and TextDecoder.

const native = binding('buffer');
const { UTF8, UTF16LE, isBytes, joinBytes, toUtf8, viewOf } = require('buffer/encodings');
const { INSPECT, checkOptions, expose } = require('web/interface');

const NOTHING = new Uint8Array(0);
const REPLACEMENT = '\uFFFD';

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(text = '') {
    return toUtf8(`${text}`);
  }

  encodeInto(text, into) {
    if (typeof text !== 'string') throw require('errors').wrongType('src', 'of type string', text);
    if (!isBytes(into)) throw require('errors').wrongType('dest', 'an instance of Uint8Array', into);
    const [read, written] = native.encodeInto(text, UTF8, into, 0, Infinity);
    return { read, written };
  }

  [INSPECT]() {
    return { encoding: this.encoding };
  }
}

// A decoder is a function of (bytes, more), where `more` says that the input goes on. If it is fatal, it gives undefined
// for malformed input.

/** A decoder that keeps the last `unfinished(bytes)` bytes for the next call. */
function holdingBack(unfinished, decodeWhole) {
  let held = NOTHING;
  return (input, more) => {
    const bytes = held.length ? joinBytes([held, input]) : input;
    const end = bytes.length - (more ? unfinished(bytes) : 0);
    held = end < bytes.length ? new Uint8Array(bytes.subarray(end)) : NOTHING;
    return decodeWhole(held.length ? bytes.subarray(0, end) : bytes);
  };
}

function unfinishedUtf8(bytes) {
  for (let count = 1; count <= 3 && count <= bytes.length; count++) {
    const lead = bytes[bytes.length - count];
    if (lead >> 6 === 2) continue;
    const width = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    // A start that can still be completed decodes to one U+FFFD.
    return count < width && native.decode(bytes, UTF8, bytes.length - count, Infinity) === REPLACEMENT ? count : 0;
  }
  return 0;
}

const utf8Decoder = (fatal) => holdingBack(unfinishedUtf8, (bytes) => (fatal && !native.isUtf8(bytes) ? undefined : native.decode(bytes, UTF8)));

function utf16Decoder(bigEndian, fatal) {
  const unfinished = (bytes) => {
    const odd = bytes.length % 2;
    return bytes[bytes.length - odd - (bigEndian ? 2 : 1)] >> 2 === 0xd8 >> 2 ? odd + 2 : odd;
  };
  return holdingBack(unfinished, (given) => {
    const bytes = bigEndian ? new Uint8Array(given) : given;
    if (bigEndian) native.swap(bytes, 2);
    const cut = unfinished(given);
    const text = native.decode(bytes, UTF16LE, 0, bytes.length - cut);
    if (!cut && text.isWellFormed()) return text;
    return fatal ? undefined : text.toWellFormed() + (cut ? REPLACEMENT : '');
  });
}

function singleByteDecoder(upperHalf, fatal) {
  return (bytes) => {
    const text = native.decodeByTable(bytes, upperHalf);
    return fatal && text.includes(REPLACEMENT) ? undefined : text;
  };
}

function multiByteDecoder(encoding, fatal) {
  const decode = require('packages/multi-byte').createMultibyteDecoder(encoding, !fatal);
  return (bytes, more) => {
    try {
      return decode(bytes, more);
    } catch (error) {
      if (fatal && error instanceof TypeError) return undefined;
      throw error;
    }
  };
}

function decoderFor(encoding, fatal) {
  if (encoding === 'utf-8') return utf8Decoder(fatal);
  if (encoding.startsWith('utf-16')) return utf16Decoder(encoding === 'utf-16be', fatal);
  const upperHalf = require('web/encoding-tables').upperHalves[encoding];
  return upperHalf ? singleByteDecoder(upperHalf, fatal) : multiByteDecoder(encoding, fatal);
}

function encodingOf(given) {
  if (given === 'utf-8' || given === 'utf8') return 'utf-8';
  const { labels } = require('web/encoding-tables');
  const label = given.replace(/^[\t\n\f\r ]+|[\t\n\f\r ]+$/g, '').toLowerCase();
  if (Object.hasOwn(labels, label)) return labels[label];
  throw require('errors').coded(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', `The "${given}" encoding is not supported`);
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  #decode;
  #atStart = true;

  constructor(label = 'utf-8', options) {
    const { fatal, ignoreBOM } = checkOptions(options);
    this.#encoding = encodingOf(`${label}`);
    this.#fatal = Boolean(fatal);
    this.#ignoreBOM = Boolean(ignoreBOM);
    this.#decode = decoderFor(this.#encoding, this.#fatal);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  decode(input = NOTHING, options) {
    const bytes = viewOf(input);
    if (!bytes) {
      const message = 'The "list" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
      throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', message);
    }
    const more = Boolean(checkOptions(options).stream);
    const text = this.#decode(bytes, more);
    const wasAtStart = this.#atStart;
    this.#atStart = !more || (wasAtStart && text === '');
    if (text === undefined) {
      throw require('errors').coded(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', `The encoded data was not valid for encoding ${this.#encoding}`);
    }
    return wasAtStart && text[0] === '\uFEFF' && !this.#ignoreBOM && this.#encoding.startsWith('utf-') ? text.slice(1) : text;
  }
}

expose(TextEncoder);
expose(TextDecoder, ['encoding', 'fatal', 'ignoreBOM']);

module.exports = { TextEncoder, TextDecoder };
