// The stream classes of node:zlib, such as Gzip.

const { Transform, finished } = require('node/stream');
const { afterIo } = require('timers');
const { Engine, MODES, constants } = require('zlib/engine');

// An empty chunk that stands for a call of flush(), by the kind of flush.
const FLUSH_MARKS = Array.from({ length: 6 }, () => Buffer.alloc(0));

class ZlibBase extends Transform {
  #engine;
  // Goes on with a chunk whose output was more than the reader had room for.
  #resume;

  constructor(mode, options) {
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
    this.#engine = new Engine(mode, options);
  }

  get bytesWritten() {
    return this.#engine.bytesRead;
  }

  #pump(pieces, done) {
    try {
      for (let step; !this.destroyed && !(step = pieces.next()).done; ) {
        if (this.push(Buffer.from(step.value.buffer))) continue;
        this.#resume = () => this.#pump(pieces, done);
        return;
      }
    } catch (error) {
      done(error);
      return;
    }
    done();
  }

  // Node works on other threads, so output never comes in the turn in which its input was written.
  #process(chunk, flush, done) {
    afterIo(() => this.#pump(this.#engine.run(chunk, flush), done));
  }

  _read(size) {
    const resume = this.#resume;
    this.#resume = undefined;
    if (resume) afterIo(resume);
    else super._read(size);
  }

  _transform(chunk, _encoding, done) {
    this.#process(chunk, FLUSH_MARKS.includes(chunk) ? FLUSH_MARKS.indexOf(chunk) : this.#engine.flush, done);
  }

  _flush(done) {
    this.#process(Buffer.alloc(0), this.#engine.finishFlush, done);
  }

  flush(kind, callback) {
    if (typeof kind !== 'number') [kind, callback] = [constants.Z_FULL_FLUSH, kind ?? callback];
    if (!this.writableEnded) this.write(FLUSH_MARKS[kind], callback);
    else if (callback) finished(this, () => callback());
  }

  reset() {
    this.#engine.reset();
  }

  params() {
    throw require('errors').unavailable('Changing the level of a zlib stream', 'give it when the stream is made');
  }

  close(callback) {
    if (callback) finished(this, () => callback());
    this.destroy();
  }
}

for (const mode of Object.keys(MODES)) {
  exports[mode] = class extends ZlibBase {
    constructor(options) {
      super(mode, options);
    }
  };
  Object.defineProperty(exports[mode], 'name', { value: mode });
}
