// build.mjs BUILD STACK_BYTES: fills dist/ from src/ and from what CMake has made in the folder BUILD.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { readPack, writePack } from '../../tools/lib/pack-format.mjs';
import { addDeadline } from './deadline.mjs';

const [made, stackBytes] = [resolve(process.argv[2]), Number(process.argv[3])];
process.chdir(resolve(import.meta.dirname, '..'));

/** A pack is one download. */
const PACK_BYTES = 128 << 10;
/** Vite turns a smaller file into a data: URL, which a Content-Security-Policy may forbid. */
const LEAST_PACK_BYTES = 4096;
/** Formats and names, sort orders, time zones, text segmentation, and the character sets of particular languages. */
const LOCALE_DATA = /^(intl\/|collation\/|zone\/|js\/intl\/segments\/|iconv\/|js\/packages\/multi-byte$)/;

/** Each pack has a run of names in byte order, so the first names are all the index that is needed. */
function split(assets) {
  const packs = [];
  for (const [name, data] of assets) {
    const kind = LOCALE_DATA.test(name) ? 'locale' : 'library';
    const folder = name.startsWith('js/packages/') ? name : name.split('/')[0];
    let pack = packs.at(-1);
    if (pack?.folder !== folder || pack.kind !== kind || pack.size + data.length > PACK_BYTES) {
      packs.push((pack = { file: `${kind}-${packs.length}.bin`, kind, folder, assets: [], size: 0 }));
    }
    pack.assets.push([name, data]);
    pack.size += data.length;
  }
  return packs;
}

/** Returns the module that src/parts.d.ts declares. */
function writeParts() {
  mkdirSync('dist/parts', { recursive: true });
  copyFileSync(`${made}/guest/core.wasm`, 'dist/parts/core.wasm');
  copyFileSync(`${made}/guest/guest.image`, 'dist/parts/image.bin');
  writeFileSync('dist/parts/guest.wasm', addDeadline(readFileSync(`${made}/guest/guest.wasm`)));
  const packs = split(readPack(readFileSync(`${made}/guest/assets.pack`)));
  for (const { file, assets } of packs) {
    const pack = writePack(assets);
    writeFileSync(`dist/parts/${file}`, Buffer.concat([pack], Math.max(pack.length, LEAST_PACK_BYTES)));
  }
  const url = (file) => `new URL('./parts/${file}', import.meta.url)`;
  return `
    export const stackBytes = ${stackBytes};
    export const core = () => ${url('core.wasm')};
    export const guest = () => ${url('guest.wasm')};
    export const image = () => ${url('image.bin')};
    export const packs = () => [${packs.map(({ file, assets }) => `[${JSON.stringify(assets[0][0])}, ${url(file)}]`).join(', ')}];`;
}

function bundle(entry, name, platform, parts) {
  const plugin = {
    name: 'hutch',
    setup(hooks) {
      hooks.onResolve({ filter: /^#parts$/ }, () => ({ path: 'parts', namespace: 'built' }));
      hooks.onLoad({ filter: /^parts$/, namespace: 'built' }, () => ({ contents: parts }));
      // An integration uses the package as applications do, so that there is one pool of workers, and one HutchError.
      if (platform === 'neutral') hooks.onResolve({ filter: /^\.\.?\/(index|errors)\.js$/ }, () => ({ path: 'hutch', external: true }));
    },
  };
  const external = ['ai', 'node:*'];
  const places = { absWorkingDir: process.cwd(), entryPoints: [entry], outfile: `dist/${name}.js` };
  return build({ ...places, bundle: true, format: 'esm', target: 'es2022', platform, external, plugins: [plugin] });
}

rmSync('dist', { recursive: true, force: true });
const parts = writeParts();
copyFileSync(`${made}/THIRD-PARTY-LICENSES.txt`, 'dist/THIRD-PARTY-LICENSES.txt');
copyFileSync('../LICENSE', 'dist/LICENSE');
// `make lint` checks the types.
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck'], { stdio: 'inherit' });
await Promise.all([
  bundle('src/browser/worker.ts', 'browser-worker', 'browser'),
  bundle('src/node/worker.ts', 'node-worker', 'node'),
  bundle('src/index.ts', 'browser', 'browser', parts),
  bundle('src/ai.ts', 'ai', 'neutral'),
]);
// Last, since the build takes this file to stand for all.
await bundle('src/index.ts', 'node', 'node', parts);
