// The asset pack, as src/core/assets.c reads it: a count, then four offsets and lengths for each asset in order of name,
// then what those point to. All are 32 bits, little-endian.

const ENTRY = 16;

export function writePack(assets) {
  const sorted = assets.map(([name, data]) => [Buffer.from(name), data]).sort(([a], [b]) => Buffer.compare(a, b));
  const index = Buffer.alloc(4 + ENTRY * sorted.length);
  index.writeUInt32LE(sorted.length);
  // The names lie together, so that a search touches few pages.
  const pieces = [0, 1].flatMap((field) => sorted.map((asset, i) => [asset[field], 4 + ENTRY * i + 8 * field]));
  let at = index.length;
  for (const [data, place] of pieces) {
    index.writeUInt32LE(at, place);
    index.writeUInt32LE(data.length, place + 4);
    at += data.length;
  }
  const twice = sorted.find(([name], i) => i && name.equals(sorted[i - 1][0]));
  if (twice) throw new Error(`two assets are named ${twice[0]}`);
  return Buffer.concat([index, ...pieces.map(([data]) => data)]);
}

export function readPack(pack) {
  const piece = (place) => pack.subarray(pack.readUInt32LE(place), pack.readUInt32LE(place) + pack.readUInt32LE(place + 4));
  return Array.from({ length: pack.readUInt32LE(0) }, (_, i) => [`${piece(4 + ENTRY * i)}`, piece(12 + ENTRY * i)]);
}
