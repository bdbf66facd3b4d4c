// node:module.

const { lacks, wrongValue } = require('errors');
const { Module, builtinName, cache, makeRequire } = require('modules/commonjs');

const NAMES = `assert assert/strict async_hooks buffer child_process console crypto events fs fs/promises module os path path/posix path/win32 perf_hooks process
  querystring readline readline/promises stream stream/consumers stream/promises stream/web string_decoder timers timers/promises tty url util
  util/types zlib node:test`;

function createRequire(place) {
  const path = `${place}`.startsWith('file:') ? decodeURIComponent(`${place}`.replace(/^file:\/\/[^/]*|[?#].*/g, '')) : place;
  if (typeof path !== 'string' || path[0] !== '/') throw wrongValue('filename', place, 'must be a file URL object, file URL string, or absolute path string');
  return makeRequire(new Module(path));
}

module.exports = Object.assign(Module, {
  Module,
  _cache: cache,
  builtinModules: NAMES.split(/\s+/),
  createRequire,
  isBuiltin: (name) => typeof name === 'string' && builtinName(name) !== undefined,
  stripTypeScriptTypes: (code) => require('typescript').strip(code, ''),
});
lacks(Module, 'module', ['register', 'registerHooks']);
