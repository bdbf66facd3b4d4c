import * as parts from '#parts';
import { HutchError } from '../errors.js';
import type { Host } from '../host.js';
import type { FromWorker, Kit } from '../protocol.js';
import { fetchInBrowser } from './http.js';

function needNode(what: string): never {
  throw new HutchError(`a browser has no host files, so ${what} can only be used in Node`);
}

async function download(url: URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href} answered ${response.status}`);
  return response;
}

async function compile(url: URL): Promise<WebAssembly.Module> {
  const response = await download(url);
  const canStream = response.headers.get('content-type') === 'application/wasm';
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

async function loadKit(): Promise<Kit> {
  const [core, guest, image] = await Promise.all([compile(parts.core()), compile(parts.guest()), download(parts.image()).then((got) => got.arrayBuffer())]);
  return { core, guest, image: new Uint8Array(image), stackBytes: parts.stackBytes, packs: parts.packs().map(([first, url]) => [first, url.href]) };
}

/** Compiled once, for every worker. */
let kit: Promise<Kit> | undefined;

export const host: Host = {
  sharesWorkers: false,
  cores: globalThis.navigator?.hardwareConcurrency ?? 1,

  spawn(onMessage, onDeath) {
    // Bundlers look for just this form.
    const worker = new Worker(new URL('./browser-worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => onMessage(data);
    worker.onerror = (event) => onDeath(new Error(event.message ?? 'its script could not be loaded'));
    const ready = (kit ??= loadKit()).then(
      (loaded) => worker.postMessage(loaded),
      (problem: unknown) => {
        kit = undefined;
        onDeath(problem);
      },
    );
    return {
      post: (message, transfer) => void ready.then(() => worker.postMessage(message, transfer)).catch(onDeath),
      hold: () => undefined,
      end: () => worker.terminate(),
    };
  },

  later: (action, ms) => void setTimeout(action, ms),

  // Without cross-origin isolation there is no shared memory. But a busy worker can see that a blob's URL is revoked.
  newFlag: () => URL.createObjectURL(new Blob()),
  raiseFlag: (flag) => URL.revokeObjectURL(flag as string),

  fetch: fetchInBrowser,
  absolutePath: (_path, what) => needNode(what),
  openState: () => needNode('a state file'),
};
