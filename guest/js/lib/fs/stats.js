// Stats, Dirent and Dir.

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFCHR, S_IFIFO, S_IFBLK, S_IFSOCK } = require('fs/constants');

// By the kernel's file_type.
const FORMATS = [S_IFREG, S_IFDIR, S_IFLNK, S_IFCHR, S_IFIFO];
const DIRENT_TYPES = [1, 2, 3, 6, 4];
const TYPE = Symbol('type');
const BLOCK_SIZE = 4096;
const USER = 1000;

class Stats {
  /** Takes what the binding's stat() gives. */
  constructor([type, mode, dev, ino, nlink, size, atimeMs, mtimeMs, ctimeMs]) {
    const blocks = Math.ceil(size / BLOCK_SIZE) * (BLOCK_SIZE / 512);
    Object.assign(this, { dev, mode: FORMATS[type] | mode, nlink, uid: USER, gid: USER, rdev: 0, blksize: BLOCK_SIZE, ino, size, blocks });
    Object.assign(this, { atimeMs, mtimeMs, ctimeMs, birthtimeMs: Math.min(mtimeMs, ctimeMs) });
  }
}

class Dirent {
  constructor(name, type, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    this[TYPE] = DIRENT_TYPES[type];
  }
}

const TESTS = {
  isFile: S_IFREG,
  isDirectory: S_IFDIR,
  isSymbolicLink: S_IFLNK,
  isCharacterDevice: S_IFCHR,
  isFIFO: S_IFIFO,
  isBlockDevice: S_IFBLK,
  isSocket: S_IFSOCK,
};
for (const [name, format] of Object.entries(TESTS)) {
  Stats.prototype[name] = function () {
    return (Number(this.mode) & S_IFMT) === format;
  };
  Dirent.prototype[name] = function () {
    return FORMATS[DIRENT_TYPES.indexOf(this[TYPE])] === format;
  };
}

const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];
for (const name of TIMES) {
  Object.defineProperty(Stats.prototype, name, {
    get() {
      const value = new Date(Math.round(Number(this[`${name}Ms`])));
      return Object.defineProperty(this, name, { value, enumerable: true, writable: true, configurable: true })[name];
    },
    enumerable: true,
    configurable: true,
  });
}

function toStats(fields, options) {
  const stats = new Stats(fields);
  if (!options?.bigint) return stats;
  const nanoseconds = TIMES.map((name) => [`${name}Ns`, BigInt(Math.round(stats[`${name}Ms`] * 1000)) * 1000n]);
  for (const key of Object.keys(stats)) stats[key] = BigInt(Math.floor(stats[key]));
  return Object.assign(stats, Object.fromEntries(nanoseconds));
}

class Dir {
  #path;
  #entries;

  constructor(path, entries) {
    this.#path = path;
    this.#entries = entries.reverse();
  }

  get path() {
    return this.#path;
  }

  readSync() {
    if (!this.#entries) throw require('errors').coded(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries.pop() ?? null;
  }

  closeSync() {
    this.readSync();
    this.#entries = undefined;
  }

  read(callback) {
    return require('fs/later').either(() => this.readSync(), callback);
  }

  close(callback) {
    return require('fs/later').either(() => this.closeSync(), callback);
  }

  async *[Symbol.asyncIterator]() {
    try {
      for (let entry; (entry = await this.read()); ) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }

  [Symbol.dispose]() {
    this.#entries = undefined;
  }

  async [Symbol.asyncDispose]() {
    this.#entries = undefined;
  }
}

module.exports = { Dir, Dirent, Stats, USER, toStats };
