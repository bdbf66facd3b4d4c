// Names, folders and attributes: the synchronous forms, which the others are made from.

const sys = binding('fs');
const { encodeName, fdOf, flagsOf, modeOf, optionsOf, pathOf, timeOf } = require('fs/arguments');
const { check, codeOf, failed, systemError } = require('fs/errors');

const FOLDER = 1;
const NAME_LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

const stats = () => require('fs/stats');
const paths = () => require('node/path');

function statOf(path, options, follow) {
  path = pathOf(path);
  const fields = sys.stat(path, follow);
  if (options?.throwIfNoEntry === false && failed(fields) && ['ENOENT', 'ENOTDIR'].includes(codeOf(fields))) return undefined;
  return stats().toStats(check(fields, follow ? 'stat' : 'lstat', path), options);
}

function access(path, mode = 0) {
  path = pathOf(path);
  const { R_OK, W_OK, X_OK } = require('fs/constants');
  const [type, permissions] = check(sys.stat(path, true), 'access', path);
  if (mode & X_OK && !(permissions & 0o111)) throw systemError('EACCES', 'access', path);
  // Only an attempt shows what the policy and the mounts allow.
  if (type === FOLDER) return void (mode & R_OK && check(sys.list(path), 'access', path));
  const { O_RDONLY, O_WRONLY } = require('fs/constants');
  if (mode & R_OK) sys.close(check(sys.open(path, flagsOf(O_RDONLY), 0), 'access', path));
  if (mode & W_OK) sys.close(check(sys.open(path, flagsOf(O_WRONLY), 0), 'access', path));
}

/** With `recursive`, returns the first folder that it made. */
function mkdir(path, options) {
  path = pathOf(path);
  const { recursive, mode } = typeof options === 'object' && options !== null ? options : { mode: options };
  const permissions = modeOf(mode, 0o777);
  if (!recursive) return void check(sys.mkdir(path, permissions), 'mkdir', path);
  const missing = [];
  for (let folder = path; ; folder = paths().dirname(folder)) {
    const fields = sys.stat(folder, true);
    if (fields[0] === FOLDER) break;
    missing.unshift(folder);
    if (!failed(fields) || codeOf(fields) !== 'ENOENT' || !folder || folder === paths().dirname(folder)) break;
  }
  for (const folder of missing) {
    const result = sys.mkdir(folder, permissions);
    if (failed(result) && sys.stat(folder, true)[0] !== FOLDER) check(result, 'mkdir', path);
  }
  return missing[0];
}

function mkdtemp(prefix, options) {
  prefix = pathOf(prefix, 'prefix');
  for (;;) {
    const path = prefix + Array.from({ length: 6 }, () => NAME_LETTERS[Math.floor(Math.random() * NAME_LETTERS.length)]).join('');
    const result = sys.mkdir(path, 0o700);
    if (failed(result) && codeOf(result) === 'EEXIST') continue;
    check(result, 'mkdtemp', `${prefix}XXXXXX`);
    return encodeName(path, optionsOf(options));
  }
}

function list(root, options, syscall) {
  const found = [];
  const folders = [''];
  for (const folder of folders) {
    const path = folder ? paths().join(root, folder) : root;
    for (const [name, type] of check(sys.list(path), syscall, path)) {
      const relative = folder ? `${folder}/${name}` : name;
      found.push(options.withFileTypes ? new (stats().Dirent)(encodeName(name, options), type, path) : encodeName(relative, options));
      if (options.recursive && type === FOLDER) folders.push(relative);
    }
  }
  return found;
}

function opendir(path, options) {
  path = pathOf(path);
  return new (stats().Dir)(path, list(path, { ...optionsOf(options), withFileTypes: true }, 'opendir'));
}

function rmdir(path, options) {
  if (options?.recursive !== undefined) throw require('errors').wrongValue('options.recursive', options.recursive, 'is no longer supported');
  check(sys.rmdir(pathOf(path)), 'rmdir', pathOf(path));
}

function rm(path, { recursive = false, force = false } = {}) {
  path = pathOf(path);
  const fields = sys.stat(path, false);
  if (force && failed(fields) && ['ENOENT', 'ENOTDIR'].includes(codeOf(fields))) return;
  if (check(fields, 'lstat', path)[0] !== FOLDER) return void check(sys.unlink(path), 'unlink', path);
  if (!recursive) {
    const message = `Path is a directory: rm returned EISDIR (is a directory) ${path}`;
    throw Object.assign(new Error(message), { name: 'SystemError', code: 'ERR_FS_EISDIR', errno: 21, syscall: 'rm', path });
  }
  const folders = [path];
  for (const folder of folders) {
    for (const [name, type] of check(sys.list(folder), 'scandir', folder)) {
      if (type === FOLDER) folders.push(`${folder}/${name}`);
      else check(sys.unlink(`${folder}/${name}`), 'unlink', `${folder}/${name}`);
    }
  }
  for (const folder of folders.reverse()) check(sys.rmdir(folder), 'rmdir', folder);
}

function realpath(path, options) {
  path = paths().resolve(pathOf(path));
  const real = sys.realpath(path);
  // Node names the first step that is missing.
  while (failed(real) && path !== '/' && failed(sys.stat(paths().dirname(path), true))) path = paths().dirname(path);
  return encodeName(check(real, 'lstat', path), optionsOf(options));
}

const between = (syscall, firstName, secondName) => (first, second) => {
  [first, second] = [pathOf(first, firstName), pathOf(second, secondName)];
  check(sys[syscall](first, second), syscall, first, second);
};

const setTimes = (syscall, follow) => (path, accessed, modified) =>
  void check(sys.setTimes(pathOf(path), timeOf(accessed), timeOf(modified), follow), syscall, pathOf(path));

/** There is one user, who cannot give a file away. */
const setOwner = (syscall, follow) => (path, ...owners) => {
  check(sys.stat(pathOf(path), follow), syscall, pathOf(path));
  if (owners.slice(0, 2).some((id) => id !== -1 && id !== stats().USER)) throw systemError('EPERM', syscall, pathOf(path));
};

module.exports = {
  access,
  stat: (path, options) => statOf(path, options, true),
  lstat: (path, options) => statOf(path, options, false),
  fstat: (fd, options) => stats().toStats(check(sys.fstat(fdOf(fd)), 'fstat'), options),
  mkdir,
  mkdtemp,
  readdir: (path, options) => list(pathOf(path), optionsOf(options), 'scandir'),
  opendir,
  rmdir,
  rm,
  unlink: (path) => void check(sys.unlink(pathOf(path)), 'unlink', pathOf(path)),
  rename: between('rename', 'oldPath', 'newPath'),
  link: between('link', 'existingPath', 'newPath'),
  symlink: between('symlink', 'target', 'path'),
  readlink: (path, options) => encodeName(check(sys.readlink(pathOf(path)), 'readlink', pathOf(path)), optionsOf(options)),
  realpath,
  chmod: (path, mode) => void check(sys.chmod(pathOf(path), modeOf(mode) & 0o7777), 'chmod', pathOf(path)),
  chown: setOwner('chown', true),
  lchown: setOwner('lchown', false),
  utimes: setTimes('utime', true),
  lutimes: setTimes('lutime', false),
  cp: (from, to, options) => require('fs/copy').copySync(from, to, options),
  glob: (patterns, options) => require('fs/glob').glob(patterns, options),
};
