// Streams over descriptors that may have to wait: a child's pipes and standard input.

const files = binding('fs');
const { codeOf, failed, systemError } = require('fs/errors');
const { READING, WRITING, readSome, whenTrue, writeSome } = require('io');
const { Readable, Writable } = require('node/stream');

class PipeReader extends Readable {
  #fd;
  #watcher;

  constructor(fd) {
    super();
    this.#fd = fd;
    if (fd === 0) this.fd = fd;
  }

  _read() {
    const take = () => {
      const chunk = readSome(this.#fd);
      return chunk === undefined ? undefined : [chunk];
    };
    this.#watcher = whenTrue(take, ([chunk]) => this.push(chunk), this.#fd, READING);
    this.#keepAlive();
  }

  // As in Node, a paused standard input lets the program end.
  #keepAlive() {
    if (this.#watcher) this.#watcher.keepsAlive = this.#fd !== 0 || this.readableFlowing !== false || this.listenerCount('readable') > 0;
  }

  pause() {
    super.pause();
    this.#keepAlive();
    return this;
  }

  resume() {
    super.resume();
    this.#keepAlive();
    return this;
  }

  _destroy(error, done) {
    this.#watcher?.cancel();
    if (this.#fd !== 0) files.close(this.#fd);
    done(error);
  }
}

class PipeWriter extends Writable {
  #fd;
  #watcher;

  constructor(fd) {
    super();
    this.#fd = fd;
  }

  _write(chunk, encoding, done) {
    const send = () => {
      const written = writeSome(this.#fd, chunk);
      if (failed(written)) return [systemError(codeOf(written), 'write')];
      chunk = chunk.subarray(written);
      return chunk.length ? undefined : [];
    };
    const outcome = send();
    if (outcome) done(...outcome);
    else this.#watcher = whenTrue(send, ([error]) => done(error), this.#fd, WRITING);
  }

  _destroy(error, done) {
    this.#watcher?.cancel();
    files.close(this.#fd);
    done(error);
  }
}

module.exports = { PipeReader, PipeWriter };
