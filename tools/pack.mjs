// pack.mjs part OUT GENERATOR COMPILER: packs the [name, content] pairs that the generator's default export gives.
// pack.mjs join OUT PART...
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { deflateRawSync } from 'node:zlib';
import { readPack, writePack } from './lib/pack-format.mjs';

const WORTH_DEFLATING = 512;

/** An asset ends in its inflated length, or in 0 if it is stored as it is. */
function stored(content) {
  const data = Buffer.from(content);
  const deflated = data.length >= WORTH_DEFLATING && deflateRawSync(data, { level: 9 });
  const isSmaller = deflated && deflated.length < data.length;
  const trailer = Buffer.alloc(4);
  trailer.writeUInt32LE(isSmaller ? data.length : 0);
  return Buffer.concat([isSmaller ? deflated : data, trailer]);
}

const [verb, out, ...inputs] = process.argv.slice(2);
if (verb === 'part') {
  const { default: generate } = await import(pathToFileURL(inputs[0]));
  const assets = await generate(...inputs.slice(1));
  writeFileSync(out, writePack([...assets].map(([name, content]) => [name, stored(content)])));
} else {
  writeFileSync(out, writePack(inputs.flatMap((part) => readPack(readFileSync(part)))));
}
