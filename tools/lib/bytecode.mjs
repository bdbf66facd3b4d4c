// Turns a module of the guest's JavaScript library into the bytecode that guest/js/realm.c loads.
import { readFileSync } from 'node:fs';
import { requirePackage } from './dependencies.mjs';
import { instantiate, STILL_WORLD } from './wasm.mjs';

const ENGINE_EXTRAS = ['InternalError', 'DOMException', 'atob', 'btoa', 'queueMicrotask'];
const NEVER_REBOUND = ['undefined', 'NaN', 'Infinity', 'globalThis', 'eval'];

/** The globals that guest/js/lib/globals.js lists. */
export function ownGlobals() {
  const module = {};
  new Function('module', readFileSync(new URL('../../guest/js/lib/globals.js', import.meta.url), 'utf8'))(module);
  return Object.values(module.exports).flat();
}

/** Returns a function from a module's name and text to its bytecode. */
export function moduleCompiler(compilerPath) {
  const { exports: engine, bytes } = instantiate(compilerPath, STILL_WORLD);
  const names = [...Object.keys(requirePackage('globals').builtin), ...ENGINE_EXTRAS, ...ownGlobals()];
  const define = Object.fromEntries(names.filter((name) => !NEVER_REBOUND.includes(name)).map((name) => [name, `builtins.${name}`]));

  const copyIn = (text) => {
    const data = Buffer.from(`${text}\0`);
    const at = engine.allocate(data.length);
    data.copy(bytes(at, data.length));
    return [at, data.length - 1];
  };

  return async (name, text) => {
    const { code } = await requirePackage('esbuild').transform(text, { define, sourcefile: name, charset: 'utf8' });
    const wrapped = `(function (exports, require, module, binding, builtins) { 'use strict'; ${code}\n})`;
    const result = engine.compile(...copyIn(wrapped), copyIn(name)[0]);
    const [at, length, failed] = [0, 4, 8].map((offset) => bytes(result, 12).readUInt32LE(offset));
    if (failed) throw new Error(`${name}: ${bytes(at, length)}`);
    return Buffer.from(bytes(at, length));
  };
}
