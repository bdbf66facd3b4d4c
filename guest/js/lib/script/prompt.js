// What `hutch repl` and `node -e` share with Node's prompt.

const MODULES = 'assert async_hooks buffer child_process events fs os path perf_hooks querystring readline stream string_decoder timers tty url util zlib';

let offered = false;

/** Makes Node's modules globals, where that hides nothing. */
function offerModules() {
  if (offered) return;
  offered = true;
  for (const name of MODULES.split(' ')) if (!(name in globalThis)) require('boot').defineLazily(globalThis, name, () => require(`node/${name}`));
}

let last;

function show(value) {
  if (!('_' in globalThis) || globalThis._ === last) Object.defineProperty(globalThis, '_', { value, writable: true, configurable: true });
  globalThis.$last = last = value;
  binding('core').write(1, `${require('inspect').inspect(value, { showProxy: true })}\n`);
}

module.exports = { offerModules, show };
