// Turns the kernel's negative error numbers into Node's errors.

// Linux's number and Node's words for each error.
const SYSTEM_ERRORS = {
  EPERM: [1, 'operation not permitted'],
  ENOENT: [2, 'no such file or directory'],
  ESRCH: [3, 'no such process'],
  EINTR: [4, 'interrupted system call'],
  EIO: [5, 'i/o error'],
  E2BIG: [7, 'argument list too long'],
  EBADF: [9, 'bad file descriptor'],
  EAGAIN: [11, 'resource temporarily unavailable'],
  ENOMEM: [12, 'not enough memory'],
  EACCES: [13, 'permission denied'],
  EBUSY: [16, 'resource busy or locked'],
  EEXIST: [17, 'file already exists'],
  EXDEV: [18, 'cross-device link not permitted'],
  ENOTDIR: [20, 'not a directory'],
  EISDIR: [21, 'illegal operation on a directory'],
  EINVAL: [22, 'invalid argument'],
  ENFILE: [23, 'file table overflow'],
  EMFILE: [24, 'too many open files'],
  EFBIG: [27, 'file too large'],
  ENOSPC: [28, 'no space left on device'],
  ESPIPE: [29, 'invalid seek'],
  EROFS: [30, 'read-only file system'],
  EMLINK: [31, 'too many links'],
  EPIPE: [32, 'broken pipe'],
  EDEADLK: [35, 'this waits for a tool, which a synchronous call cannot do; use the asynchronous form with await'],
  ENAMETOOLONG: [36, 'name too long'],
  ENOSYS: [38, 'function not implemented'],
  ENOTEMPTY: [39, 'directory not empty'],
  ELOOP: [40, 'too many symbolic links encountered'],
  EILSEQ: [84, 'illegal byte sequence'],
  ENOTSUP: [95, 'operation not supported on socket'],
  ENOBUFS: [105, 'no buffer space available'],
  ETIMEDOUT: [110, 'connection timed out'],
  EDQUOT: [122, 'disk quota exceeded'],
};

const codeOf = (result) => binding('fs').errorName(result);
const errnoOf = (code) => -(SYSTEM_ERRORS[code]?.[0] ?? SYSTEM_ERRORS.EIO[0]);
const failed = (result) => typeof result === 'number' && result < 0;

function systemError(code, syscall, path, dest) {
  const where = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${SYSTEM_ERRORS[code]?.[1] ?? 'unknown error'}, ${syscall}${where}`), { errno: errnoOf(code), code, syscall });
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  return error;
}

/** Returns the result of a binding's function, unless it is a failure. */
function check(result, syscall, path, dest) {
  if (failed(result)) throw systemError(codeOf(result), syscall, path, dest);
  return result;
}

module.exports = { SYSTEM_ERRORS, check, codeOf, errnoOf, failed, systemError };
