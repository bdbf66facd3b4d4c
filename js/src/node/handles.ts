// What the core holds for something that is open on the host. It lies in the core's memory, so that it moves with it.
import type { Core } from '../worker/core.js';

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

export function newHandle(core: Core, descriptor: number, path = ''): number {
  const text = Buffer.from(`${path}\0`);
  const handle = core.exports.mem_alloc(4 + text.length);
  if (!handle) throw systemError('ENOMEM');
  core.bytes.set(text, handle + 4);
  setDescriptor(core, handle, descriptor);
  return handle;
}

export const descriptorOf = (core: Core, handle: number) => core.words.getInt32(handle, true);
export const setDescriptor = (core: Core, handle: number, descriptor: number) => core.words.setInt32(handle, descriptor, true);
export const pathAddressOf = (handle: number) => handle + 4;

/** The bytes that a `bytes` struct at this address stands for. */
export function bytesAt(core: Core, at: number): Buffer {
  return Buffer.from(core.bytes.buffer, core.word(at), core.word(at + 4));
}

const NEAREST: Record<string, string> = { EDQUOT: 'ENOSPC', ETXTBSY: 'EBUSY' };

/** Makes a function return 0, or WASI's number for what it threw. */
export function withErrorNumber<A extends unknown[]>(core: Core, work: (...args: A) => unknown): (...args: A) => number {
  return (...args) => {
    try {
      work(...args);
      return 0;
    } catch (problem) {
      const { code = 'EIO' } = problem as NodeJS.ErrnoException;
      return core.errorNumber(NEAREST[code] ?? code);
    }
  };
}
