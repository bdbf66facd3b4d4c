// Runs our wasm modules at build time.
import { readFileSync } from 'node:fs';

/** An import that `given` lacks throws if it is called. */
export function instantiate(path, given) {
  const module = new WebAssembly.Module(readFileSync(path));
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] =
      given[name] ??
      (() => {
        throw new Error(`${path} called ${from}.${name} at build time`);
      });
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  exports._initialize();
  return { exports, bytes: (at, length) => Buffer.from(exports.memory.buffer, at >>> 0, length) };
}

// These leave their output as it is. The build sees one time and one stream of entropy, so it is reproducible.
export const STILL_WORLD = { clock_time_get: () => 0, random_get: () => 0 };
