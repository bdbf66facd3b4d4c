// Host folders: the functions of src/core/files/host_folder.h. No part of a path may be a link.
//
// Node has no openat(). On Linux, /proc/self/fd/N/name does its job, so a link that appears after the core has looked
// leads nowhere. Elsewhere each part is looked at just before the whole path is used.
import * as fs from 'node:fs';
import type { Core } from '../worker/core.js';
import type { Imports } from '../worker/system.js';
import { bytesAt, descriptorOf, newHandle, pathAddressOf, systemError, withErrorNumber } from './handles.js';

const { O_RDONLY, O_WRONLY, O_RDWR, O_APPEND, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = fs.constants;
/** Linux's, which Node does not name. */
const O_PATH = 0o10000000;
const NONE = -1;

// From host_folder.h and wasi.h.
const [HOST_READ, HOST_WRITE, HOST_APPEND, HOST_CREATE] = [1, 2, 4, 8];
const [DEVICE, FOLDER, FILE, SYMLINK] = [2, 3, 4, 7];
const [SET_ACCESSED, SET_MODIFIED] = [1, 4];
const FIRST_HOST_DEVICE = 16n;
const [NEW_FILE_MODE, NEW_FOLDER_MODE] = [0o644, 0o755];

let canWalk: boolean | undefined;
const walksByDescriptor = () => (canWalk ??= process.platform === 'linux' && fs.existsSync('/proc/self/fd'));

/** Names are bytes, which need not be UTF-8. Here a character stands for one. */
const raw = (path: string) => Buffer.from(path, 'latin1');
const byDescriptor = (descriptor: number) => `/proc/self/fd/${descriptor}`;

function typeOf(entry: fs.Dirent | fs.BigIntStats): number {
  return entry.isFile() ? FILE : entry.isDirectory() ? FOLDER : entry.isSymbolicLink() ? SYMLINK : DEVICE;
}

const look = (path: Buffer) => fs.lstatSync(path, { bigint: true });

function needFile(about: fs.BigIntStats): void {
  if (!about.isFile()) throw systemError(about.isDirectory() ? 'EISDIR' : about.isSymbolicLink() ? 'ELOOP' : 'EACCES');
}

function partsOf(path: string): string[] {
  const forbidden = process.platform === 'win32' ? /^\.*$|[\0\\:]|[. ]$/ : /^\.{0,2}$|\0/;
  const parts = path ? path.split('/') : [];
  if (parts.some((part) => forbidden.test(part))) throw systemError('EINVAL');
  return parts;
}

/** Gives `use` a path that goes on meaning this file or folder, whatever takes its name. */
function pinned<T>(path: Buffer, wanted: number[], refusal: string, use: (path: string) => T): T {
  const descriptor = walksByDescriptor() ? fs.openSync(path, O_PATH | O_NOFOLLOW) : NONE;
  try {
    if (!wanted.includes(typeOf(descriptor === NONE ? look(path) : fs.fstatSync(descriptor, { bigint: true })))) throw systemError(refusal);
    return use(descriptor === NONE ? path.toString('latin1') : byDescriptor(descriptor));
  } finally {
    if (descriptor !== NONE) fs.closeSync(descriptor);
  }
}

function walk<T>(start: string, parts: string[], use: (path: Buffer) => T): T {
  let [folder, held] = [start, NONE];
  try {
    for (const part of parts.slice(0, -1)) {
      folder += `/${part}`;
      if (walksByDescriptor()) {
        const next = fs.openSync(raw(folder), O_PATH | O_DIRECTORY | O_NOFOLLOW);
        if (held !== NONE) fs.closeSync(held);
        folder = byDescriptor((held = next));
      } else if (!look(raw(folder)).isDirectory()) {
        throw systemError('ENOTDIR');
      }
    }
    return use(raw(`${folder}/${parts.at(-1) ?? '.'}`));
  } finally {
    if (held !== NONE) fs.closeSync(held);
  }
}

/** Looks first, since merely opening a device or a pipe can have an effect, and looks again in case it was swapped. */
function openFile(path: Buffer, flags: number): number {
  if (!(flags & HOST_CREATE)) needFile(look(path));
  const access = !(flags & HOST_WRITE) ? O_RDONLY : flags & HOST_READ ? O_RDWR : O_WRONLY;
  const how = access | (flags & HOST_APPEND ? O_APPEND : 0) | (flags & HOST_CREATE ? O_CREAT | O_EXCL : 0);
  const descriptor = fs.openSync(path, how | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, NEW_FILE_MODE);
  try {
    needFile(fs.fstatSync(descriptor, { bigint: true }));
    return descriptor;
  } catch (problem) {
    fs.closeSync(descriptor);
    throw problem;
  }
}

function listing(path: string, most: number): Buffer {
  const folder = fs.opendirSync(raw(path), { encoding: 'latin1', bufferSize: 256 });
  try {
    let entries = '';
    for (let count = 0, entry; count < most && (entry = folder.readSync()); count++) entries += `${String.fromCharCode(typeOf(entry))}${entry.name}\0`;
    return raw(entries);
  } finally {
    folder.closeSync();
  }
}

/** Node takes a negative number for "now", but not negative digits. */
const seconds = (ns: bigint) => String(Number(ns / 1000n) / 1e6);

export function folderImports(core: Core): Imports {
  function at<T>(root: number, path: number, use: (path: Buffer) => T): T {
    const start = walksByDescriptor() ? byDescriptor(descriptorOf(core, root)) : Buffer.from(core.span(pathAddressOf(root))).toString('latin1');
    return walk(start, partsOf(bytesAt(core, path).toString('latin1')), use);
  }

  function change(root: number, path: number, how: (path: Buffer) => void): void {
    at(root, path, (found) => pinned(found, [FILE, FOLDER], 'EPERM', (fixed) => how(raw(fixed))));
  }

  function giveHandle(out: number, descriptor: number, path?: string): void {
    try {
      const handle = newHandle(core, descriptor, path);
      core.words.setInt32(out, handle, true);
    } catch (problem) {
      if (descriptor !== NONE) fs.closeSync(descriptor);
      throw problem;
    }
  }

  /** As wasi_filestat. */
  function giveStat(out: number, about: fs.BigIntStats): void {
    const typeAndMode = BigInt(typeOf(about)) | ((about.mode & 0o7777n) << 32n);
    const fields = [about.dev + FIRST_HOST_DEVICE, about.ino, typeAndMode, about.nlink, about.size, about.atimeNs, about.mtimeNs, about.ctimeNs];
    fields.forEach((field, i) => core.words.setBigInt64(out + 8 * i, field, true));
  }

  const functions: Imports = {
    platform_folder_open(path: number, root: number) {
      const real = fs.realpathSync.native(core.text(path));
      if (!fs.statSync(real).isDirectory()) throw systemError('ENOTDIR');
      giveHandle(root, walksByDescriptor() ? fs.openSync(real, O_PATH | O_DIRECTORY) : NONE, real);
    },
    platform_file_close(handle: number) {
      const descriptor = descriptorOf(core, handle);
      core.exports.mem_free(handle);
      if (descriptor !== NONE) fs.closeSync(descriptor);
    },
    platform_path_stat: (root: number, path: number, out: number) => giveStat(out, at(root, path, look)),
    platform_path_read_link: (root: number, path: number, out: number) => core.append(out, at(root, path, (found) => fs.readlinkSync(found, 'buffer'))),
    platform_path_list(root: number, path: number, most: bigint, out: number) {
      const count = Number(BigInt.asUintN(64, most));
      core.append(out, at(root, path, (found) => pinned(found, [FOLDER], 'ENOTDIR', (fixed) => listing(fixed, count))));
    },
    platform_path_open: (root: number, path: number, flags: number, file: number) => giveHandle(file, at(root, path, (found) => openFile(found, flags))),
    platform_path_make_folder: (root: number, path: number) => at(root, path, (found) => fs.mkdirSync(found, NEW_FOLDER_MODE)),
    platform_path_remove: (root: number, path: number, isFolder: number) => at(root, path, isFolder ? fs.rmdirSync : fs.unlinkSync),
    platform_path_rename: (root: number, from: number, to: number) => at(root, from, (source) => at(root, to, (target) => fs.renameSync(source, target))),
    platform_path_set_mode: (root: number, path: number, mode: number) => change(root, path, (found) => fs.chmodSync(found, mode)),
    platform_path_set_times(root: number, path: number, accessed: bigint, modified: bigint, which: number) {
      change(root, path, (found) => {
        const { atimeNs, mtimeNs } = fs.statSync(found, { bigint: true });
        fs.utimesSync(found, seconds(which & SET_ACCESSED ? accessed : atimeNs), seconds(which & SET_MODIFIED ? modified : mtimeNs));
      });
    },
    platform_file_stat: (file: number, out: number) => giveStat(out, fs.fstatSync(descriptorOf(core, file), { bigint: true })),
    platform_file_read(file: number, offset: bigint, into: number, length: number, count: number) {
      let done = 0;
      for (let got = 1; got && done < length; done += got) {
        got = fs.readSync(descriptorOf(core, file), core.bytes, into + done, length - done, offset + BigInt(done));
      }
      core.words.setUint32(count, done, true);
    },
    platform_file_write(file: number, offset: bigint, data: number) {
      const all = bytesAt(core, data);
      if (offset + BigInt(all.length) > Number.MAX_SAFE_INTEGER) throw systemError('EFBIG');
      for (let done = 0; done < all.length; ) done += fs.writeSync(descriptorOf(core, file), all, done, all.length - done, Number(offset) + done);
    },
    platform_file_resize: (file: number, size: bigint) => fs.ftruncateSync(descriptorOf(core, file), Number(size)),
  };
  return Object.fromEntries(Object.entries(functions).map(([name, work]) => [name, withErrorNumber(core, work)]));
}
