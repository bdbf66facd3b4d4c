// FileHandle.

const contents = require('fs/contents');
const entries = require('fs/entries');
const { withPromise } = require('fs/later');
const EventEmitter = require('node/events');

const READ_SIZE = 16384;

module.exports = class FileHandle extends EventEmitter {
  #fd;

  constructor(fd) {
    super();
    this.#fd = fd;
  }

  get fd() {
    return this.#fd;
  }

  #whileOpen(syscall, action) {
    return withPromise(() => {
      if (this.#fd < 0) throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
      return action(this.#fd);
    });
  }

  read(...values) {
    if (!ArrayBuffer.isView(values[0])) values.unshift(values[0]?.buffer ?? Buffer.alloc(READ_SIZE));
    return this.#whileOpen('read', (fd) => ({ __proto__: null, bytesRead: contents.read(fd, ...values), buffer: values[0] }));
  }

  write(buffer, ...where) {
    return this.#whileOpen('write', (fd) => ({ __proto__: null, bytesWritten: contents.write(fd, buffer, ...where), buffer }));
  }

  readv(buffers, position) {
    return this.#whileOpen('readv', (fd) => ({ __proto__: null, bytesRead: contents.readv(fd, buffers, position), buffers }));
  }

  writev(buffers, position) {
    return this.#whileOpen('writev', (fd) => ({ __proto__: null, bytesWritten: contents.writev(fd, buffers, position), buffers }));
  }

  readFile(options) {
    return this.#whileOpen('readFile', (fd) => contents.readFile(fd, options));
  }

  writeFile(data, options) {
    return this.#whileOpen('writeFile', () => require('node/fs/promises').writeFile(this, data, options));
  }

  appendFile(data, options) {
    return this.writeFile(data, options);
  }

  stat(options) {
    return this.#whileOpen('fstat', (fd) => entries.fstat(fd, options));
  }

  truncate(length) {
    return this.#whileOpen('ftruncate', (fd) => contents.ftruncate(fd, length));
  }

  sync() {
    return this.#whileOpen('fsync', contents.fsync);
  }

  datasync() {
    return this.#whileOpen('fdatasync', contents.fdatasync);
  }

  chmod(mode) {
    return this.#whileOpen('fchmod', (fd) => contents.fchmod(fd, mode));
  }

  utimes(accessed, modified) {
    return this.#whileOpen('futimes', (fd) => contents.futimes(fd, accessed, modified));
  }

  createReadStream(options) {
    return require('node/fs').createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options) {
    return require('node/fs').createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options) {
    return require('node/readline').createInterface({ input: this.createReadStream(options) });
  }

  readableWebStream() {
    return require('node/stream').Readable.toWeb(this.createReadStream({ autoClose: false }));
  }

  close() {
    return withPromise(() => {
      if (this.#fd < 0) return;
      contents.close(this.#fd);
      this.#fd = -1;
      this.emit('close');
    });
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
};
