// The ready-made transform streams, for text and for compression.

const { viewOf } = require('buffer/encodings');
const { expose, markAsHandles } = require('web/interface');
const { TransformStream } = require('web/streams');

const FORMATS = { __proto__: null, gzip: ['Gzip', 'Gunzip'], deflate: ['Deflate', 'Inflate'], 'deflate-raw': ['DeflateRaw', 'InflateRaw'] };

const transforms = new WeakMap();

/** `convert(chunk)` and `finish()` each give the chunks to pass on. */
function connect(owner, convert, finish) {
  const pass = (chunks, controller) => {
    for (const chunk of chunks) if (chunk.length) controller.enqueue(chunk);
  };
  const transformer = { transform: (chunk, controller) => pass(convert(chunk), controller), flush: (controller) => pass(finish(), controller) };
  transforms.set(owner, new TransformStream(transformer));
}

class TextEncoderStream {
  constructor() {
    const encoder = new TextEncoder();
    let halfPair = '';
    const convert = (chunk) => {
      const text = `${halfPair}${chunk}`;
      halfPair = text.charCodeAt(text.length - 1) >> 10 === 0xd800 >> 10 ? text.at(-1) : '';
      return [encoder.encode(halfPair ? text.slice(0, -1) : text)];
    };
    connect(this, convert, () => [encoder.encode(halfPair)]);
  }

  get encoding() {
    return 'utf-8';
  }
}

class TextDecoderStream {
  #decoder;

  constructor(label = 'utf-8', options = undefined) {
    const decoder = (this.#decoder = new TextDecoder(label, options));
    connect(this, (chunk) => [decoder.decode(chunk ?? null, { stream: true })], () => [decoder.decode()]);
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
}

function connectToZlib(owner, name, format, direction) {
  const { coded, unavailable, wrongType } = require('errors');
  if (format === 'brotli') throw unavailable('Brotli', 'use gzip');
  if (!FORMATS[format]) {
    const message = `Failed to construct '${name}': 1st argument '${format}' is not a valid enum value of type CompressionFormat.`;
    throw coded(TypeError, 'ERR_INVALID_ARG_VALUE', message);
  }
  const { Engine, constants } = require('zlib/engine');
  const engine = new Engine(FORMATS[format][direction]);
  function* run(bytes, flush) {
    try {
      yield* engine.run(bytes, flush);
    } catch (cause) {
      throw Object.assign(new TypeError(cause.message, { cause }), { code: cause.code });
    }
    if (engine.hasLeftovers) throw coded(TypeError, 'ERR_TRAILING_JUNK_AFTER_STREAM_END', 'Trailing junk found after the end of the compressed stream');
  }
  const convert = (chunk) => {
    const bytes = typeof chunk === 'string' ? new TextEncoder().encode(chunk) : viewOf(chunk);
    if (!bytes) throw wrongType('chunk', 'of type string or an instance of Buffer, TypedArray, or DataView', chunk);
    return run(bytes, constants.Z_NO_FLUSH);
  };
  connect(owner, convert, () => run(new Uint8Array(0), constants.Z_FINISH));
}

class CompressionStream {
  constructor(format) {
    connectToZlib(this, 'CompressionStream', format, 0);
  }
}

class DecompressionStream {
  constructor(format) {
    connectToZlib(this, 'DecompressionStream', format, 1);
  }
}

module.exports = { TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream };

for (const Class of Object.values(module.exports)) {
  for (const side of ['readable', 'writable']) {
    Object.defineProperty(Class.prototype, side, {
      get() {
        return transforms.get(this)[side];
      },
      configurable: true,
    });
  }
  expose(Class, Object.getOwnPropertyNames(Class.prototype).filter((name) => name !== 'constructor'));
  markAsHandles(Class);
}
