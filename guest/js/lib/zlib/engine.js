// One compression or decompression in progress, under Node's options.

const native = binding('zlib');
const { viewOf } = require('buffer/encodings');

const codes = {
  ...{ Z_OK: 0, Z_STREAM_END: 1, Z_NEED_DICT: 2 },
  ...{ Z_ERRNO: -1, Z_STREAM_ERROR: -2, Z_DATA_ERROR: -3, Z_MEM_ERROR: -4, Z_BUF_ERROR: -5, Z_VERSION_ERROR: -6 },
};

const constants = Object.freeze({
  __proto__: null,
  ...{ Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4, Z_BLOCK: 5 },
  ...codes,
  ...{ Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1 },
  ...{ Z_FILTERED: 1, Z_HUFFMAN_ONLY: 2, Z_RLE: 3, Z_FIXED: 4, Z_DEFAULT_STRATEGY: 0 },
  ...{ Z_MIN_WINDOWBITS: 8, Z_MAX_WINDOWBITS: 15, Z_DEFAULT_WINDOWBITS: 15, Z_MIN_CHUNK: 64, Z_MAX_CHUNK: Infinity, Z_DEFAULT_CHUNK: 16384 },
  ...{ Z_MIN_MEMLEVEL: 1, Z_MAX_MEMLEVEL: 9, Z_DEFAULT_MEMLEVEL: 8, Z_MIN_LEVEL: -1, Z_MAX_LEVEL: 9, Z_DEFAULT_LEVEL: -1 },
});
const { Z_STREAM_END, Z_NEED_DICT, Z_BUF_ERROR, Z_FINISH } = constants;

// zlib takes the format as part of the window's size.
const MODES = {
  Deflate: { compresses: true, window: (bits) => bits },
  Inflate: { compresses: false, window: (bits) => bits },
  Gzip: { compresses: true, window: (bits) => bits + 16 },
  Gunzip: { compresses: false, window: (bits) => bits + 16 },
  DeflateRaw: { compresses: true, window: (bits) => -Math.max(bits, 9) },
  InflateRaw: { compresses: false, window: (bits) => -(bits || 15) },
  Unzip: { compresses: false, window: (bits) => bits + 32 },
};

function setting(options, name, least, most, usual) {
  const value = options[name];
  if (value === undefined || Number.isNaN(value)) return usual;
  if (typeof value === 'number' && value >= least && value <= most) return value;
  const { checkType, outOfRange } = require('errors');
  throw outOfRange(`options.${name}`, most === Infinity ? `>= ${least}` : `>= ${least} and <= ${most}`, checkType(value, `options.${name}`, 'number'));
}

function failure(errno, message) {
  return Object.assign(new Error(message), { errno, code: Object.keys(codes).find((name) => codes[name] === errno) });
}

class Engine {
  #mode;
  #settings;
  #dictionary;
  #stream;
  #space;
  #isGzip;
  #hasEnded;

  bytesRead = 0;
  /** Whether input went on after the end of the compressed data. */
  hasLeftovers = false;

  constructor(mode, given) {
    const options = given ?? {};
    const { compresses, window } = MODES[mode];
    const bits = options.windowBits === 0 && !compresses ? 0 : setting(options, 'windowBits', mode === 'Gzip' ? 9 : 8, 15, 15);
    const tuning = [setting(options, 'level', -1, 9, -1), setting(options, 'memLevel', 1, 9, 8), setting(options, 'strategy', 0, 4, 0)];
    this.#mode = mode;
    this.#settings = [compresses, window(bits), ...tuning];
    this.#space = new Uint8Array(setting(options, 'chunkSize', 64, Infinity, constants.Z_DEFAULT_CHUNK));
    this.#dictionary = viewOf(options.dictionary);
    if (options.dictionary !== undefined && !this.#dictionary) {
      throw require('errors').wrongType('options.dictionary', 'an instance of Buffer, TypedArray, DataView, or ArrayBuffer', options.dictionary);
    }
    this.flush = setting(options, 'flush', 0, 5, constants.Z_NO_FLUSH);
    this.finishFlush = setting(options, 'finishFlush', 0, 5, Z_FINISH);
    this.maxOutputLength = setting(options, 'maxOutputLength', 1, Number.MAX_SAFE_INTEGER, Infinity);
    this.reset();
  }

  reset() {
    this.#stream = native.open(...this.#settings);
    this.#hasEnded = this.hasLeftovers = false;
    this.#isGzip = this.#mode === 'Unzip' ? undefined : this.#mode === 'Gunzip';
    if (this.#dictionary && /^Deflate|Raw$/.test(this.#mode)) native.setDictionary(this.#stream, this.#dictionary);
  }

  /** At the end of the data: gzip members may follow each other, and zeros may pad the last. */
  #goesOn(rest) {
    if (rest.length && this.#isGzip && rest[0] !== 0 && !this.hasLeftovers) this.reset();
    else if (rest.length) this.hasLeftovers = true;
    return !this.#hasEnded;
  }

  /** Gives the output for `input`, a piece at a time. */
  *run(input, flush) {
    for (let rest = input; !this.#hasEnded || this.#goesOn(rest); ) {
      if (rest.length) this.#isGzip ??= rest[0] === 0x1f;
      const [status, read, written, message] = native.step(this.#stream, rest, this.#space, flush);
      rest = rest.subarray(read);
      this.bytesRead += read;
      if (written) yield this.#space.slice(0, written);
      if (status === Z_STREAM_END) {
        this.#hasEnded = true;
      } else if (status === Z_NEED_DICT) {
        if (!this.#dictionary) throw failure(status, 'Missing dictionary');
        if (!native.setDictionary(this.#stream, this.#dictionary)) throw failure(status, 'Bad dictionary');
      } else if (status < 0 && status !== Z_BUF_ERROR) {
        throw failure(status, message ?? 'zlib error');
      } else if (written < this.#space.length) {
        if (flush === Z_FINISH) throw failure(Z_BUF_ERROR, 'unexpected end of file');
        return;
      }
    }
  }
}

module.exports = { Engine, MODES, codes, constants };
