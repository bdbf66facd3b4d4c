// node:zlib: gzip and deflate.

const { crc32 } = binding('zlib');
const { joinBytes, toUtf8, viewOf } = require('buffer/encodings');
const { checkInteger, checkType, coded, lacks, lazily, wrongType } = require('errors');
const { Engine, MODES, codes, constants } = require('zlib/engine');

function checkInput(input) {
  const bytes = typeof input === 'string' ? toUtf8(input) : viewOf(input);
  if (!bytes) throw wrongType('buffer', 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer', input);
  return bytes;
}

function convertWhole(engine, bytes, options) {
  const pieces = [];
  let length = 0;
  for (const piece of engine.run(bytes, engine.finishFlush)) {
    pieces.push(piece);
    length += piece.length;
    if (length > engine.maxOutputLength) throw coded(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${engine.maxOutputLength} bytes`);
  }
  const buffer = Buffer.from(joinBytes(pieces).buffer);
  return options?.info ? { buffer, engine: { bytesWritten: engine.bytesRead } } : buffer;
}

function convertLater(mode, input, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  checkType(callback, 'callback', 'function');
  const [engine, bytes] = [new Engine(mode, options), checkInput(input)];
  let outcome;
  try {
    outcome = [null, convertWhole(engine, bytes, options)];
  } catch (error) {
    outcome = [error];
  }
  require('timers').afterIo(() => callback(...outcome));
}

exports.crc32 = (data, value = 0) => {
  if (typeof data !== 'string' && !ArrayBuffer.isView(data)) throw wrongType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  return crc32(viewOf(data) ?? data, checkInteger(value, 'value', 0, 2 ** 32 - 1));
};

for (const mode of Object.keys(MODES)) {
  const name = mode[0].toLowerCase() + mode.slice(1);
  exports[name] = (input, options, callback) => convertLater(mode, input, options, callback);
  exports[`${name}Sync`] = (input, options) => convertWhole(new Engine(mode, options), checkInput(input), options);
  exports[`create${mode}`] = (options) => new (require('zlib/streams')[mode])(options);
  lazily(exports, { [mode]: () => require('zlib/streams')[mode] });
}

for (const mode of ['BrotliCompress', 'BrotliDecompress', 'ZstdCompress', 'ZstdDecompress']) {
  const name = mode[0].toLowerCase() + mode.slice(1);
  lacks(exports, 'zlib', [mode, name, `${name}Sync`, `create${mode}`], 'use gzip or deflate');
}

exports.constants = constants;
exports.codes = Object.freeze({ ...codes, ...Object.fromEntries(Object.entries(codes).map(([name, code]) => [code, name])) });
for (const [name, value] of Object.entries(constants)) Object.defineProperty(exports, name, { value });
