// node:fs.

const { pathOf } = require('fs/arguments');
const { failed } = require('fs/errors');
const { lacks, lazily, wrongType } = require('errors');

const operations = { ...require('fs/contents'), ...require('fs/entries') };
// What util.promisify calls the two values that these give to their callbacks.
const TRANSFERS = { read: ['bytesRead', 'buffer'], readv: ['bytesRead', 'buffers'], write: ['bytesWritten', 'buffer'], writev: ['bytesWritten', 'buffers'] };
const READ_SIZE = 16384;

function takeCallback(values) {
  const callback = values.at(-1);
  if (typeof callback !== 'function') throw wrongType('cb', 'of type function', undefined);
  return values.pop();
}

function asynchronous(name) {
  return (...values) => {
    const { unlessAborted, withCallback } = require('fs/later');
    const callback = name === 'close' && values.length === 1 ? () => {} : takeCallback(values);
    if (name === 'read' && !ArrayBuffer.isView(values[1])) values.splice(1, 0, values[1]?.buffer ?? Buffer.alloc(READ_SIZE));
    withCallback(() => unlessAborted(operations[name], values), callback, ...(TRANSFERS[name] ? [values[1]] : []));
  };
}

for (const name in operations) {
  exports[name] = asynchronous(name);
  exports[`${name}Sync`] = operations[name];
}
for (const name in TRANSFERS) Object.defineProperty(exports[name], Symbol.for('hutch.promisify.names'), { value: TRANSFERS[name] });

function existsSync(path) {
  try {
    return !failed(binding('fs').stat(pathOf(path), true));
  } catch {
    return false;
  }
}

function exists(path, callback) {
  require('fs/later').withCallback(() => existsSync(path), (_, found) => callback(found));
}
exists[Symbol.for('nodejs.util.promisify.custom')] = (path) => new Promise((resolve) => exists(path, resolve));

function mkdtempDisposableSync(prefix, options) {
  const path = operations.mkdtemp(prefix, options);
  const absolute = require('node/path').resolve(path);
  const remove = () => operations.rm(absolute, { recursive: true, force: true });
  return { path, remove, [Symbol.dispose]: remove };
}

Object.assign(exports, {
  exists,
  existsSync,
  mkdtempDisposableSync,
  cp(...values) {
    const callback = takeCallback(values);
    exports.promises.cp(...values).then(() => process.nextTick(callback, null), (error) => process.nextTick(callback, error));
  },
  openAsBlob: async (path, options) => new Blob([operations.readFile(path)], options),
  createReadStream: (path, options) => new exports.ReadStream(path, options),
  createWriteStream: (path, options) => new exports.WriteStream(path, options),
  constants: require('fs/constants'),
});
exports.realpath.native = exports.realpath;
exports.realpathSync.native = exports.realpathSync;
lazily(exports, {
  promises: () => require('node/fs/promises'),
  Stats: () => require('fs/stats').Stats,
  Dirent: () => require('fs/stats').Dirent,
  Dir: () => require('fs/stats').Dir,
  ReadStream: () => require('fs/streams').ReadStream,
  WriteStream: () => require('fs/streams').WriteStream,
});
lacks(exports, 'fs', ['watch', 'watchFile', 'unwatchFile'], 'look again with fs.statSync');
lacks(exports, 'fs', ['statfs', 'statfsSync']);
