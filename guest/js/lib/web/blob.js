// Blob and File.

const { fromUtf8, joinBytes, toUtf8, viewOf } = require('buffer/encodings');
const { CLONE, checkOptions, expose, markAsHandles, needArguments, wellFormed } = require('web/interface');

/** bytesOfBlob(value): a Blob's own bytes, which must not be changed. Undefined for anything else. */
let bytesOfBlob;

const cleanType = (type) => (/[^ -~]/.test(type) ? '' : type.toLowerCase());

class Blob {
  #bytes;
  #type;

  static {
    bytesOfBlob = (value) => (Object(value) === value && #bytes in value ? value.#bytes : undefined);
  }

  constructor(parts = [], options = undefined) {
    if (Object(parts) !== parts || typeof parts[Symbol.iterator] !== 'function') {
      throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'Value cannot be converted to sequence.');
    }
    const { type = '', endings } = checkOptions(options);
    const fromText = (text) => toUtf8(endings === 'native' ? text.replaceAll('\r\n', '\n') : text);
    this.#bytes = joinBytes(Array.from(parts, (part) => bytesOfBlob(part) ?? viewOf(part) ?? fromText(`${part}`)));
    this.#type = cleanType(`${type}`);
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start, end, type = '') {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async text() {
    return fromUtf8(this.#bytes).replace(/^\uFEFF/, '');
  }

  stream() {
    return require('web/streams').streamOfBytes(this.#bytes);
  }

  [CLONE]() {
    return new Blob([this], this);
  }
}

class File extends Blob {
  #name;
  #lastModified;

  constructor(parts, name, options = undefined) {
    needArguments(arguments.length, 'fileBits', 'fileName');
    super(parts, options);
    this.#name = wellFormed(name);
    this.#lastModified = options?.lastModified === undefined ? Date.now() : Number(options.lastModified) || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }

  [CLONE]() {
    return new File([this], this.#name, this);
  }
}

expose(Blob, ['size', 'type']);
expose(File, ['size', 'type', 'name', 'lastModified']);
markAsHandles(Blob);

module.exports = { Blob, File, bytesOfBlob, objectUrls: new Map() };
