import type { Kit, ToWorker } from '../protocol.js';
import { Server } from '../worker/server.js';
import type { System } from '../worker/system.js';

const LOOK_EVERY_MS = 100;

/** A worker may block on a request. */
function read(url: string): Uint8Array {
  const request = new XMLHttpRequest();
  request.open('GET', url, false);
  request.responseType = 'arraybuffer';
  request.send();
  if (request.status !== 200) throw new Error(`the server answered ${request.status}`);
  return new Uint8Array(request.response as ArrayBuffer);
}

function canRead(url: string): boolean {
  try {
    return Boolean(read(url));
  } catch {
    return false;
  }
}

let lookedAt = 0;
/** A Content-Security-Policy can forbid it. */
let readsBlobs: boolean | undefined;

function isRevoked(url: string): boolean {
  if (performance.now() - lookedAt < LOOK_EVERY_MS) return false;
  const isGone = (readsBlobs ??= canRead(URL.createObjectURL(new Blob()))) && !canRead(url);
  lookedAt = performance.now();
  return isGone;
}

/** Passing these takes 64 KB of the stack. */
const BALLAST = new Array<number>(8192).fill(0);

const system: System = {
  post: (message, transfer) => postMessage(message, { transfer }),
  receive: () => undefined,
  isRaised: (flag) => isRevoked(flag as string),
  clear: (memory) => void memory.fill(0),
  read,
  queuedMs: () => 0,
  // A worker's stack is small and cannot be chosen, so a deep guest can use it up.
  checkStack: () => void Reflect.apply(Boolean, undefined, BALLAST),
  hasSharedMemory: false,
  fileImports: () => ({}),
};

let server: Server | undefined;
onmessage = ({ data }: MessageEvent<Kit | ToWorker>) => (server ? server.receive(data as ToWorker) : void (server = new Server(data as Kit, system)));
