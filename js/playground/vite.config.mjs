import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** The page is a copy of hutch, so the licences go with it. */
const licences = {
  name: 'licences',
  generateBundle() {
    for (const fileName of ['LICENSE', 'THIRD-PARTY-LICENSES.txt']) this.emitFile({ type: 'asset', fileName, source: readFileSync(path(`../dist/${fileName}`)) });
  },
};

export default {
  plugins: [licences],
  base: './',
  resolve: { alias: { hutch: path('../dist/browser.js') } },
  build: {
    outDir: path('../../build/playground'),
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: 'EDITOR-LICENSES.txt' },
  },
};
