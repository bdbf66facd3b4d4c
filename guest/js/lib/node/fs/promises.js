// node:fs/promises.

const contents = require('fs/contents');
const entries = require('fs/entries');
const { lacks } = require('errors');
const { optionsOf } = require('fs/arguments');
const { unlessAborted, withPromise } = require('fs/later');

const { fstat: _, glob, ...byPath } = entries;
for (const [name, operation] of Object.entries({ ...byPath, readFile: contents.readFile, copyFile: contents.copyFile, truncate: contents.truncate })) {
  exports[name] = (...values) => withPromise(() => unlessAborted(operation, values));
}

/** Unlike the other forms, these take an iterable or a stream too. */
const writing = (operation, usualFlag) => async (file, data, options) => {
  const whole = typeof data === 'string' || ArrayBuffer.isView(data) || !(data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]);
  if (whole) return withPromise(() => unlessAborted(operation, [file, data, options]));
  const { flag = usualFlag, mode } = optionsOf(options);
  const fd = file?.fd ?? contents.open(file, flag, mode);
  try {
    for await (const chunk of data) unlessAborted(operation, [fd, chunk, options]);
  } finally {
    if (file?.fd === undefined) contents.close(fd);
  }
  return undefined;
};

Object.assign(exports, {
  writeFile: writing(contents.writeFile, 'w'),
  appendFile: writing(contents.appendFile, 'a'),
  open: (path, flags, mode) => withPromise(() => new (require('fs/handle'))(contents.open(path, flags, mode))),
  cp: (from, to, options) => withPromise(() => {}).then(() => require('fs/copy').copyAsync(from, to, options)),
  async *glob(patterns, options) {
    yield* await withPromise(() => glob(patterns, options));
  },
  async mkdtempDisposable(prefix, options) {
    const folder = await withPromise(() => require('node/fs').mkdtempDisposableSync(prefix, options));
    const remove = () => withPromise(folder.remove);
    return { path: folder.path, remove, [Symbol.asyncDispose]: remove };
  },
  constants: require('fs/constants'),
});
lacks(exports, 'fs.promises', ['watch', 'statfs']);
