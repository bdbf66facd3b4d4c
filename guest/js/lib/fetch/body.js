// The body of a Request or a Response. One made of bytes stays so until a script asks for its stream.

const { fromUtf8, isBytes, joinBytes, toUtf8, viewOf } = require('buffer/encodings');

const streams = () => require('web/streams');
const textOf = (bytes) => fromUtf8(bytes).replace(/^\uFEFF/, '');

async function readAll(stream) {
  const reader = stream.getReader();
  const chunks = [];
  for (let step; !(step = await reader.read()).done; chunks.push(step.value)) {
    if (!isBytes(step.value)) throw new TypeError('Received non-Uint8Array chunk');
  }
  return joinBytes(chunks);
}

class Body {
  #bytes;
  #stream;
  #isRead = false;

  /** `source` is a ReadableStream, or a Uint8Array that nothing will change. */
  constructor(source) {
    if (isBytes(source)) this.#bytes = source;
    else this.#stream = source;
  }

  get stream() {
    if (!this.#stream) {
      this.#stream = streams().streamOfBytes(this.#bytes);
      if (this.#isRead) readAll(this.#stream);
    }
    return this.#stream;
  }

  get isUsed() {
    return this.#stream ? streams().isDisturbed(this.#stream) : this.#isRead;
  }

  get isUnusable() {
    return this.isUsed || Boolean(this.#stream?.locked);
  }

  /** Uses the body up. Gives its bytes, or a promise of them. */
  read() {
    if (this.isUnusable) throw new TypeError('Body is unusable: Body has already been read');
    this.#isRead = true;
    return this.#stream ? readAll(this.#stream) : this.#bytes;
  }

  clone() {
    if (!this.#stream) return new Body(this.#bytes);
    const [ours, theirs] = this.#stream.tee();
    this.#stream = ours;
    return new Body(theirs);
  }

  /** Uses the body up, and gives another with its content. */
  move() {
    return new Body(this.#stream ? this.#stream.pipeThrough(new TransformStream()) : this.read());
  }
}

async function* asChunks(iterable) {
  for await (const chunk of iterable) yield viewOf(chunk) ?? toUtf8(`${chunk}`);
}

/** Goes by tags, so that no class is loaded only to be compared with. */
function extract(init) {
  if (viewOf(init)) return { bytes: new Uint8Array(viewOf(init)) };
  switch (init[Symbol.toStringTag]) {
    case 'Blob':
    case 'File':
      return { bytes: require('web/blob').bytesOfBlob(init), type: init.type };
    case 'URLSearchParams':
      return { bytes: toUtf8(`${init}`), type: 'application/x-www-form-urlencoded;charset=UTF-8' };
    case 'FormData':
      return require('fetch/multipart').encodeMultipart(init);
    case 'ReadableStream':
      if (init.locked || streams().isDisturbed(init)) throw new TypeError('Response body object should not be disturbed or locked');
      return { stream: init };
    default:
      return init[Symbol.asyncIterator] ? { stream: ReadableStream.from(asChunks(init)) } : { bytes: toUtf8(`${init}`), type: 'text/plain;charset=UTF-8' };
  }
}

/** The body for what a script gave. Its type goes into `headers`, unless they have one. */
function bodyFrom(init, headers) {
  const { bytes, stream, type } = extract(init);
  if (type && !headers.has('content-type')) headers.append('content-type', type);
  return new Body(bytes ?? stream);
}

function formFrom(bytes, type) {
  const essence = type.split(';')[0].trim().toLowerCase();
  let pairs;
  if (essence === 'multipart/form-data') pairs = require('fetch/multipart').decodeMultipart(bytes, type);
  else if (essence === 'application/x-www-form-urlencoded') pairs = require('url/percent').parseForm(fromUtf8(bytes));
  else throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  const form = new FormData();
  for (const [name, value] of pairs) form.append(name, value);
  return form;
}

const READERS = {
  arrayBuffer: (bytes) => new Uint8Array(bytes).buffer,
  blob: (bytes, type) => new Blob([bytes], { type: type.replace(/\s*;\s*/g, ';') }),
  bytes: (bytes) => new Uint8Array(bytes),
  formData: formFrom,
  json: (bytes) => JSON.parse(textOf(bytes)),
  text: textOf,
};

/** Gives a class `body`, `text()` and their kin, and a getter for each of `fields`. `stateOf` gives an instance's fields and `body`. */
function defineMessage(Class, stateOf, fields) {
  const getters = {
    ...Object.fromEntries(fields.map((field) => [field, (state) => state[field]])),
    body: ({ body }) => body?.stream ?? null,
    bodyUsed: ({ body }) => body?.isUsed ?? false,
  };
  for (const [name, read] of Object.entries(getters)) {
    Object.defineProperty(Class.prototype, name, {
      get() {
        return read(stateOf(this));
      },
      configurable: true,
    });
  }
  for (const [name, convert] of Object.entries(READERS)) {
    Class.prototype[name] = async function () {
      const { body, headers } = stateOf(this);
      return convert(body ? await body.read() : new Uint8Array(0), headers.get('content-type') ?? '');
    };
  }
}

module.exports = { bodyFrom, defineMessage };
