// guest/js/lib/PATH.js becomes the asset js/PATH.
import { readdirSync, readFileSync } from 'node:fs';
import { moduleCompiler } from '../../tools/lib/bytecode.mjs';

const FOLDER = new URL('../js/lib/', import.meta.url);

export default function (compilerPath) {
  const compile = moduleCompiler(compilerPath);
  const files = readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith('.js'));
  return Promise.all(files.map(async (file) => [`js/${file.slice(0, -3)}`, await compile(file, readFileSync(new URL(file, FOLDER), 'utf8'))]));
}
