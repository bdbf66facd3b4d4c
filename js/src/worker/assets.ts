// The guest's library and locale data, in packs that are read on first use. tools/lib/pack-format.mjs has their format.
import type { Kit } from '../protocol.js';
import type { System } from './system.js';

const ENTRY = 16;

function unpack(pack: Uint8Array): Map<string, Uint8Array> {
  const view = new DataView(pack.buffer, pack.byteOffset, pack.length);
  function piece(place: number): Uint8Array {
    const [at, length] = [view.getUint32(place, true), view.getUint32(place + 4, true)];
    // A server may answer for a missing file with a page.
    if (at + length > pack.length) throw new Error('it is not a pack of assets');
    return pack.subarray(at, at + length);
  }
  const assets = new Map<string, Uint8Array>();
  const decoder = new TextDecoder();
  for (let i = 0; i < view.getUint32(0, true); i++) assets.set(decoder.decode(piece(4 + ENTRY * i)), piece(12 + ENTRY * i));
  return assets;
}

export class Assets {
  private readonly loaded = new Map<string, Map<string, Uint8Array>>();

  constructor(
    private readonly packs: Kit['packs'],
    private readonly read: System['read'],
  ) {}

  /** Throws if its pack cannot be read. */
  find(name: string): Uint8Array | undefined {
    const url = this.packs.findLast(([first]) => first <= name)?.[1];
    if (url === undefined) return undefined;
    try {
      if (!this.loaded.has(url)) this.loaded.set(url, unpack(this.read(url)));
    } catch (cause) {
      throw new Error(`${url} could not be loaded: ${(cause as Error).message}`, { cause });
    }
    return this.loaded.get(url)?.get(name);
  }
}
