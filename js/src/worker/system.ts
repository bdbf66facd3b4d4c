// What differs between Node and a browser inside a worker.
import type { Flag, FromWorker, ToWorker } from '../protocol.js';
import type { Core } from './core.js';

export type Imports = Record<string, (...args: never[]) => unknown>;

export interface System {
  post(message: FromWorker, transfer: ArrayBuffer[]): void;
  /** The next message, if one is waiting and can be read in the middle of other work. */
  receive(): ToWorker | undefined;
  isRaised(flag: Flag): boolean;
  /** Fills with zeros what is mostly zero already. */
  clear: (memory: Uint8Array) => void;
  /** Blocks. */
  read(url: string): Uint8Array;
  /** Milliseconds for which this thread has been ready to run while the machine did other things, or 0 if that is unknown. */
  queuedMs(): number;
  /** Throws a RangeError if the core could run out of the machine's stack. */
  checkStack?(): void;
  /** Whether the application's thread can answer a worker that is blocked. */
  readonly hasSharedMemory: boolean;
  /** Those of platform.h for host folders and audit files. */
  fileImports(core: Core): Imports;
}
