import { openSync, readFileSync, readSync, closeSync } from 'node:fs';
import { availableParallelism } from 'node:os';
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

/** Waking a thread can take longer than a tool call, so with a core to spare the worker stays awake for this long. */
const LINGER_MS = availableParallelism() > 1 ? 0.3 : 0;
const MOST_IN_ONE_TURN = 1000;

function linger(): ToWorker | undefined {
  for (const end = performance.now() + LINGER_MS; performance.now() < end; ) {
    const message = system.receive();
    if (message) return message;
  }
  return undefined;
}

port.once('message', (kit: Kit) => {
  const server = new Server(kit, system);
  port.on('message', (first: ToWorker) => {
    let served = 0;
    for (let message: ToWorker | undefined = first; message; message = ++served < MOST_IN_ONE_TURN ? linger() : undefined) server.receive(message);
  });
});
