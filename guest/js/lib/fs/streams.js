// fs.ReadStream and fs.WriteStream.

const { checkInteger, outOfRange } = require('errors');
const { optionsOf, pathOf } = require('fs/arguments');
const contents = require('fs/contents');
const { withCallback } = require('fs/later');
const { Readable, Writable, finished } = require('node/stream');

/** What the two kinds share: opening the file and closing it. */
const fileStream = (Base, usualFlags) =>
  class extends Base {
    #handle;

    constructor(path, { fd, flags = usualFlags, mode = 0o666, start, autoClose = true, ...options }) {
      super({ ...options, autoDestroy: autoClose });
      this.#handle = typeof fd === 'object' ? fd : undefined;
      this.fd = fd?.fd ?? fd ?? null;
      if (this.fd === null) Object.assign(this, { path: pathOf(path), flags, mode });
      this.start = this.pos = start === undefined ? undefined : checkInteger(start, 'start', 0);
    }

    get pending() {
      return this.fd === null;
    }

    _construct(done) {
      if (this.fd !== null) return done();
      return withCallback(() => contents.open(this.path, this.flags, this.mode), (error, fd) => {
        if (error) return done(error);
        this.fd = fd;
        done();
        this.emit('open', fd);
        return this.emit('ready');
      });
    }

    _destroy(error, done) {
      const { fd } = this;
      this.fd = null;
      if (this.#handle) this.#handle.close().then(() => done(error), done);
      else if (fd === null) done(error);
      else withCallback(() => contents.close(fd), (failure) => done(failure ?? error));
    }
  };

class ReadStream extends fileStream(Readable, 'r') {
  constructor(path, options) {
    const { end = Infinity, ...rest } = optionsOf(options);
    if (rest.start > end) throw outOfRange('start', `<= "end" (here: ${end})`, rest.start);
    super(path, rest);
    this.end = end;
    this.bytesRead = 0;
  }

  _read(size) {
    const buffer = Buffer.allocUnsafeSlow(Math.max(Math.min(size, this.end + 1 - (this.pos ?? this.bytesRead)), 0));
    withCallback(() => contents.read(this.fd, buffer, { position: this.pos }), (error, length) => {
      if (error) return this.destroy(error);
      this.bytesRead += length;
      if (this.pos !== undefined) this.pos += length;
      return this.push(length ? buffer.subarray(0, length) : null);
    });
  }

  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  }
}

class WriteStream extends fileStream(Writable, 'w') {
  constructor(path, options) {
    const { encoding, ...rest } = optionsOf(options);
    super(path, { ...rest, defaultEncoding: encoding ?? 'utf8' });
    this.bytesWritten = 0;
  }

  _writev(chunks, done) {
    const bytes = chunks.length === 1 ? chunks[0].chunk : Buffer.concat(chunks.map(({ chunk }) => chunk));
    withCallback(() => contents.write(this.fd, bytes, { position: this.pos }), (error, length = 0) => {
      this.bytesWritten += length;
      if (this.pos !== undefined) this.pos += length;
      done(error);
    });
  }

  close(callback) {
    if (callback && this.closed) process.nextTick(callback);
    else if (callback) this.once('close', callback);
    this.once('finish', () => this.destroy()).end();
  }
}

module.exports = { ReadStream, WriteStream };
