import { openSync, readFileSync, readSync, closeSync } from 'node:fs';
import { parentPort, receiveMessageOnPort } from 'node:worker_threads';
import type { Kit, ToWorker } from '../protocol.js';
import { Server } from '../worker/server.js';
import type { System } from '../worker/system.js';
import { auditFileImports } from './audit-file.js';
import { folderImports } from './folders.js';

const port = parentPort!;
const figures = Buffer.alloc(128);
let hasFigures = process.platform === 'linux';

/** The second figure in Linux's schedstat is the time spent waiting for a processor, in nanoseconds. */
function queuedMs(): number {
  try {
    if (!hasFigures) return 0;
    const file = openSync('/proc/thread-self/schedstat', 'r');
    const length = readSync(file, figures);
    closeSync(file);
    return Number(figures.toString('latin1', 0, length).split(' ')[1]) / 1e6 || 0;
  } catch {
    hasFigures = false;
    return 0;
  }
}

const ZEROS = Buffer.alloc(32 << 10);

/** A page that is only read takes up no memory. */
function clear(memory: Uint8Array): void {
  for (let at = 0; at < memory.length; at += ZEROS.length) {
    const end = Math.min(at + ZEROS.length, memory.length);
    if (ZEROS.compare(memory, at, end) !== 0) memory.fill(0, at, end);
  }
}

const system: System = {
  post: (message, transfer) => port.postMessage(message, transfer),
  receive: () => receiveMessageOnPort(port)?.message as ToWorker | undefined,
  isRaised: (flag) => Atomics.load(flag as Int32Array, 0) !== 0,
  clear,
  read: (url) => readFileSync(new URL(url)),
  queuedMs,
  hasSharedMemory: true,
  fileImports: (core) => ({ ...folderImports(core), ...auditFileImports(core) }),
};

let server: Server | undefined;
port.on('message', (message: Kit | ToWorker) => (server ? server.receive(message as ToWorker) : void (server = new Server(message as Kit, system))));
