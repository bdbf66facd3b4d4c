// The audit_file functions of src/core/platform.h. The file is opened anew for each turn, so that it can be rotated.
import * as fs from 'node:fs';
import { STATUS } from '../protocol.js';
import type { Core } from '../worker/core.js';
import type { Imports } from '../worker/system.js';
import { bytesAt, descriptorOf, newHandle, pathAddressOf, setDescriptor, systemError, withErrorNumber } from './handles.js';
import { tryLock, unlock } from './lock.js';

const { O_RDWR, O_CREAT, O_APPEND, O_NONBLOCK, O_NOCTTY } = fs.constants;
const PRIVATE_MODE = 0o600;
const PATIENCE_MS = 10_000;

function openRegular(path: string): number {
  const descriptor = fs.openSync(path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, PRIVATE_MODE);
  if (fs.fstatSync(descriptor).isFile()) return descriptor;
  fs.closeSync(descriptor);
  throw Object.assign(systemError('EINVAL'), { message: 'it is not a regular file' });
}

function lock(path: string): void {
  for (const end = performance.now() + PATIENCE_MS; !tryLock(path); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random())) {
    if (performance.now() > end) throw systemError('EBUSY');
  }
}

export function auditFileImports(core: Core): Imports {
  const pathOf = (file: number) => core.text(pathAddressOf(file));
  return {
    audit_file_open(given: number, out: number, err: number) {
      const path = core.text(given);
      try {
        fs.closeSync(openRegular(path));
        const file = newHandle(core, -1, fs.realpathSync(path));
        core.words.setUint32(out, file, true);
        return 0;
      } catch (problem) {
        return core.setError(err, STATUS.system, `cannot open the audit log ${path}: ${(problem as Error).message}`);
      }
    },
    audit_file_path: pathAddressOf,
    audit_file_take: withErrorNumber(core, (file: number, _onWait: number, _arg: number, size: number) => {
      lock(pathOf(file));
      try {
        setDescriptor(core, file, openRegular(pathOf(file)));
      } catch (problem) {
        unlock(pathOf(file));
        throw problem;
      }
      core.words.setBigUint64(size, fs.fstatSync(descriptorOf(core, file), { bigint: true }).size, true);
    }),
    audit_file_read(file: number, at: bigint, into: number, length: number) {
      try {
        return fs.readSync(descriptorOf(core, file), core.bytes, into, length, at) === length;
      } catch {
        return false;
      }
    },
    audit_file_append: withErrorNumber(core, (file: number, size: bigint, line: number) => {
      try {
        fs.appendFileSync(descriptorOf(core, file), bytesAt(core, line));
      } catch (problem) {
        fs.ftruncateSync(descriptorOf(core, file), Number(size));
        throw problem;
      }
    }),
    audit_file_release: withErrorNumber(core, (file: number) => {
      unlock(pathOf(file));
      fs.closeSync(descriptorOf(core, file));
    }),
    audit_file_free: (file: number) => core.exports.mem_free(file),
  };
}
