import * as parts from '#parts';
import { accessSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Host } from '../host.js';
import type { Kit } from '../protocol.js';
import { fetchInNode } from './http.js';
import { openStateFile } from './state-file.js';

/** QuickJS sees only the stack in linear memory. This one is so much larger that its own check fires first. */
const STACK_MB = 256;

async function loadKit(): Promise<Kit> {
  const compile = async (url: URL) => WebAssembly.compile(await readFile(url));
  const [core, guest, image] = await Promise.all([compile(parts.core()), compile(parts.guest()), readFile(parts.image())]);
  return { core, guest, image, stackBytes: parts.stackBytes, packs: parts.packs().map(([first, url]) => [first, url.href]) };
}

function workerScript(): URL {
  try {
    const url = new URL('./node-worker.js', import.meta.url);
    accessSync(url);
    return url;
  } catch (cause) {
    throw new Error("hutch's files are not beside its code; if this program is bundled, leave hutch external, as with Next.js's serverExternalPackages", { cause });
  }
}

/** Compiled once, for every worker. */
let kit: Promise<Kit> | undefined;

export const host: Host = {
  sharesWorkers: true,
  cores: availableParallelism(),

  spawn(onMessage, onDeath) {
    const worker = new Worker(workerScript(), {
      // The application's loaders and preloads would only slow it down.
      execArgv: [],
      env: {},
      resourceLimits: { stackSizeMb: STACK_MB },
      // A family takes its open files along to another worker.
      trackUnmanagedFds: false,
    });
    worker.on('message', onMessage).on('error', onDeath).on('exit', (code) => onDeath(`it exited with ${code}`));
    let held: Parameters<Worker['postMessage']>[] | undefined = [];
    (kit ??= loadKit()).then(
      (loaded) => {
        worker.postMessage(loaded);
        for (const message of held ?? []) worker.postMessage(...message);
        held = undefined;
      },
      (problem: unknown) => {
        kit = undefined;
        onDeath(problem);
      },
    );
    return {
      post: (message, transfer) => (held ? void held.push([message, transfer]) : worker.postMessage(message, transfer)),
      hold: (isHeld) => (isHeld ? worker.ref() : worker.unref()),
      end: () => void worker.terminate(),
    };
  },

  later: (action, ms) => void setTimeout(action, ms).unref(),
  newFlag: () => new Int32Array(new SharedArrayBuffer(4)),
  raiseFlag: (flag) => void Atomics.store(flag as Int32Array, 0, 1),
  fetch: fetchInNode,
  absolutePath: (path) => resolve(path),
  openState: openStateFile,
};
