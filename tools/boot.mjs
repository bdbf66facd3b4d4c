// boot.mjs WASM ASSETS START OUT: boots the guest, and writes its memory from the address START on.
// It ends in the image_trailer of src/host/embedded.h. The build's id is a hash of the code, the assets and the image.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { readPack } from './lib/pack-format.mjs';
import { instantiate, STILL_WORLD } from './lib/wasm.mjs';

// From src/core/abi.h.
const [MESSAGE_BOOT, GUEST_DONE, QUERY_ASSET] = [0, 0, 0];
const PAGE = 4096;
const HASH_BYTES = 32;
const TOP_BLOCK = 16;

const [wasmPath, packPath, start, out] = process.argv.slice(2);
const pack = readFileSync(packPath);
const assets = new Map(readPack(pack));
let offered;

const { exports: guest, bytes } = instantiate(wasmPath, {
  clock_time_get: STILL_WORLD.clock_time_get,
  poll: () => 0,
  query(kind, key, length) {
    offered = kind === QUERY_ASSET ? assets.get(`${bytes(key, length)}`) : undefined;
    return offered?.length ?? -1;
  },
  take: (into, length) => void offered.copy(bytes(into, length)),
  emit(channel, data, length) {
    throw new Error(`the guest did not boot: ${bytes(data, length)}`);
  },
});

const initialSize = guest.memory.buffer.byteLength;
if (guest.resume(MESSAGE_BOOT, 0n, 0) !== GUEST_DONE) throw new Error('the guest is still waiting after its boot');
if (guest.memory.buffer.byteLength !== initialSize) throw new Error('the booted guest needs a larger GUEST_INITIAL_BYTES');

guest.heap_give_up_holes();
const top = bytes(guest.heap_top_at(), 4).readUInt32LE();
const used = bytes(Number(start), top + TOP_BLOCK - Number(start));
const image = Buffer.concat([used], Math.ceil((used.length + 4 + HASH_BYTES) / PAGE) * PAGE);
image.writeUInt32LE(guest.heap_top_at(), image.length - HASH_BYTES - 4);
createHash('sha256').update(readFileSync(wasmPath)).update(pack).update(image).digest().copy(image, image.length - HASH_BYTES);
writeFileSync(out, image);
