// Opening, reading and writing: the synchronous forms, which the others are made from.

const sys = binding('fs');
const { bytesOf, dataOf, fdOf, flagsOf, isUtf8, modeOf, optionsOf, pathOf } = require('fs/arguments');
const { check } = require('fs/errors');

const [FROM_START, FROM_HERE] = [0, 1];
const COPY_CHUNK = 1 << 16;

// The kernel sets modes and times only by path, so each descriptor's is kept.
const openedPaths = [];

function open(path, flags, mode) {
  path = pathOf(path);
  const fd = check(sys.open(path, flagsOf(flags), modeOf(mode, 0o666)), 'open', path);
  openedPaths[fd] = path[0] === '/' ? path : `${sys.cwd()}/${path}`;
  return fd;
}

/** Makes, from a function of fs/entries.js, the one that takes a descriptor. */
const byDescriptor = (name) => (fd, ...values) => {
  const [, , device, inode] = check(sys.fstat(fdOf(fd)), `f${name}`);
  const named = sys.stat(openedPaths[fd] ?? '', true);
  if (named[2] !== device || named[3] !== inode) throw require('errors').unavailable(`f${name} on a file that has been moved`, `use ${name}`);
  require('fs/entries')[name](openedPaths[fd], ...values);
};

function close(fd) {
  check(sys.close(fdOf(fd)), 'close');
}

/** `file` is a path, which is open for the time of the action, or a descriptor or FileHandle. */
function using(file, flags, mode, action) {
  if (typeof (file?.fd ?? file) === 'number') return action(fdOf(file.fd ?? file));
  const fd = open(file, flags, mode);
  try {
    return action(fd);
  } finally {
    sys.close(fd);
  }
}

/** With a position, the action takes place there and the file's own position stays. */
function at(fd, position, syscall, action) {
  if ((typeof position !== 'number' && typeof position !== 'bigint') || position < 0) return check(action(), syscall);
  const before = check(sys.seek(fd, 0, FROM_HERE), syscall);
  sys.seek(fd, Number(position), FROM_START);
  const result = action();
  sys.seek(fd, before, FROM_START);
  return check(result, syscall);
}

/** Reads (offset, length, position), or one object with those, as a stretch of `view` and a position. */
function stretch(view, [first, ...rest]) {
  const { checkInteger, outOfRange, wrongType } = require('errors');
  if (!ArrayBuffer.isView(view)) throw wrongType('buffer', 'an instance of Buffer, TypedArray, or DataView', view);
  const given = typeof first === 'object' && first !== null ? first : { offset: first, length: rest[0], position: rest[1] };
  const offset = checkInteger(given.offset ?? 0, 'offset', 0, view.byteLength);
  const length = checkInteger(given.length ?? view.byteLength - offset, 'length', 0);
  if (offset + length > view.byteLength) throw outOfRange('length', `<= ${view.byteLength - offset}`, length);
  return [bytesOf(view).subarray(offset, offset + length), given.position];
}

function read(fd, buffer, ...where) {
  const [bytes, position] = stretch(buffer, where);
  return at(fdOf(fd), position, 'read', () => sys.read(fd, bytes));
}

function write(fd, data, ...where) {
  const [bytes, position] = ArrayBuffer.isView(data) ? stretch(data, where) : [dataOf(data, where[1], 'buffer'), where[0]];
  return at(fdOf(fd), position, 'write', () => sys.write(fd, bytes));
}

const each = (transfer) => (fd, buffers, position) =>
  buffers.reduce((total, buffer) => total + transfer(fd, buffer, { position: typeof position === 'number' ? position + total : null }), 0);

/** Node reads such a file without a word, as nonsense. */
function noteOtherEncoding(file, bytes) {
  const guess = { 65534: 'utf-16le', 65279: 'utf-16be' }[bytes[0] * 256 + bytes[1]] ?? (bytes.includes(0) ? undefined : 'windows-1252');
  const name = typeof file === 'string' ? file : 'The input';
  if (guess) binding('core').note(`${name} is not UTF-8, so some characters were lost. Try new TextDecoder('${guess}').decode(fs.readFileSync(path)).`);
}

function readFile(file, options) {
  const { encoding, flag } = optionsOf(options);
  const content = using(file, flag, undefined, (fd) => check(sys.readAll(fd, isUtf8(encoding)), 'read'));
  if (typeof content === 'string') return content;
  if (isUtf8(encoding)) noteOtherEncoding(file, new Uint8Array(content));
  return encoding ? Buffer.from(content).toString(encoding) : Buffer.from(content);
}

function put(file, data, options, usualFlag) {
  const { encoding, flag, mode } = optionsOf(options);
  const content = dataOf(data, encoding);
  using(file, flag || usualFlag, mode, (fd) => check(sys.write(fd, content), 'write'));
}

function ftruncate(fd, length = 0) {
  check(sys.truncate(fdOf(fd), Math.max(require('errors').checkInteger(length, 'len'), 0)), 'ftruncate');
}

function copyFile(from, to, mode = 0) {
  [from, to] = [pathOf(from, 'src'), pathOf(to, 'dest')];
  const checked = (result) => check(result, 'copyfile', from, to);
  const exclusive = mode & require('fs/constants').COPYFILE_EXCL;
  const source = checked(sys.open(from, flagsOf('r'), 0));
  let target;
  try {
    const chunk = new Uint8Array(COPY_CHUNK);
    let length = checked(sys.read(source, chunk));
    const [, permissions, device, inode] = checked(sys.fstat(source));
    const existing = sys.stat(to, true);
    if (!exclusive && existing[2] === device && existing[3] === inode) return;
    target = checked(sys.open(to, flagsOf(exclusive ? 'wx' : 'w'), permissions));
    for (; length; length = checked(sys.read(source, chunk))) checked(sys.write(target, chunk.subarray(0, length)));
    sys.chmod(to, permissions);
  } finally {
    sys.close(source);
    if (target !== undefined) sys.close(target);
  }
}

// A write is complete when it returns, so there is only the descriptor to check.
const sync = (syscall) => (fd) => void check(sys.fstat(fdOf(fd)), syscall);

module.exports = {
  open,
  close,
  read,
  write,
  readv: each(read),
  writev: each(write),
  readFile,
  writeFile: (file, data, options) => put(file, data, options, 'w'),
  appendFile: (file, data, options) => put(file, data, options, 'a'),
  truncate: (path, length) => using(pathOf(path), 'r+', undefined, (fd) => ftruncate(fd, length)),
  ftruncate,
  copyFile,
  fchmod: byDescriptor('chmod'),
  fchown: byDescriptor('chown'),
  futimes: byDescriptor('utimes'),
  fsync: sync('fsync'),
  fdatasync: sync('fdatasync'),
};
