// guest/js/packages/NAME.js, bundled with the npm packages that it names, becomes the asset js/packages/NAME.
// Where a package asks for a module of Node's, it gets ours.
import { existsSync, readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import { moduleCompiler } from '../../tools/lib/bytecode.mjs';
import { nodeModules, requirePackage } from '../../tools/lib/dependencies.mjs';

const FOLDER = fileURLToPath(new URL('../js/packages/', import.meta.url));

const ourNodeModules = {
  name: 'our Node modules',
  setup(build) {
    build.onResolve({ filter: /^[\w:/]+$/ }, ({ path }) => {
      const name = path.replace(/\/$/, '');
      return isBuiltin(name) ? { path: `node/${name.replace('node:', '')}`, external: true } : undefined;
    });
  },
};

async function bundle(file) {
  const { outputFiles } = await requirePackage('esbuild').build({
    entryPoints: [FOLDER + file],
    nodePaths: [nodeModules],
    absWorkingDir: nodeModules, // so that no path of the building machine is kept as a name
    external: ['abort-controller'], // a fallback of readable-stream's for a global that we have
    plugins: [ourNodeModules],
    bundle: true,
    format: 'cjs',
    platform: 'node',
    keepNames: true,
    minifyWhitespace: true,
    write: false,
  });
  return outputFiles[0].text;
}

export default function (compilerPath) {
  const compile = moduleCompiler(compilerPath);
  const files = existsSync(FOLDER) ? readdirSync(FOLDER) : [];
  return Promise.all(files.map(async (file) => [`js/packages/${file.slice(0, -3)}`, await compile(file, await bundle(file))]));
}
