// fs.cp.

const { coded } = require('errors');
const { pathOf } = require('fs/arguments');
const { copyFile } = require('fs/contents');
const { chmod, lstat, mkdir, readdir, readlink, stat, symlink, unlink, utimes } = require('fs/entries');
const { dirname, join, resolve } = require('node/path');

function checkPair(from, to, source, target, options) {
  const refuse = (code, message) => {
    throw coded(Error, `ERR_FS_${code}`, message);
  };
  if (target && source.ino === target.ino && source.dev === target.dev) refuse('CP_EINVAL', `src and dest cannot be the same ${to}`);
  if (!source.isDirectory()) {
    if (target?.isDirectory()) refuse('CP_NON_DIR_TO_DIR', `Cannot overwrite directory ${to} with non-directory ${from}`);
    if (target && !options.force && options.errorOnExist) refuse('CP_EEXIST', `Target already exists: cp returned EEXIST (${to} already exists) ${to}`);
    return;
  }
  if (target && !target.isDirectory()) refuse('CP_DIR_TO_NON_DIR', `Cannot overwrite non-directory ${to} with directory ${from}`);
  if (resolve(to).startsWith(join(resolve(from), '/'))) refuse('CP_EINVAL', `Cannot copy ${join(from, '/')} to a subdirectory of self ${to}`);
  if (!options.recursive) refuse('EISDIR', `Recursive option not enabled, cannot copy a directory: ${join(from, '/')}`);
}

/** Yields what the filter says of each pair, and is sent back whether to copy it: the filter may be asynchronous. */
function* copy(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return;
  const look = options.dereference ? stat : lstat;
  const source = look(from);
  const target = look(to, { throwIfNoEntry: false });
  checkPair(from, to, source, target, options);
  if (!target) mkdir(dirname(to), { recursive: true });
  if (source.isDirectory()) {
    if (!target) mkdir(to);
    for (const name of readdir(from)) yield* copy(join(from, name), join(to, name), options);
    if (!target) chmod(to, source.mode);
    return;
  }
  if (target && !options.force) return;
  if (target && (source.isSymbolicLink() || target.isSymbolicLink())) unlink(to);
  if (source.isSymbolicLink()) {
    symlink(options.verbatimSymlinks ? readlink(from) : resolve(dirname(from), readlink(from)), to);
  } else {
    copyFile(from, to, options.mode);
    if (options.preserveTimestamps) utimes(to, source.atime, source.mtime);
  }
}

const start = (from, to, options) => copy(pathOf(from, 'src'), pathOf(to, 'dest'), { force: true, ...options });

function copySync(from, to, options) {
  const steps = start(from, to, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) {
      throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', 'Expected boolean to be returned from the "filter" function but got an instance of Promise.');
    }
  }
}

async function copyAsync(from, to, options) {
  const steps = start(from, to, options);
  for (let step = steps.next(); !step.done; ) step = steps.next(await step.value);
}

module.exports = { copyAsync, copySync };
