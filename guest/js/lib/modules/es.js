// `import`. The engine links and runs ES modules, and bindings/modules.c asks here what their names mean.
// Anything else that is imported is "foreign": CommonJS, JSON, or a module of the library.

const core = binding('core');
const native = binding('modules');
const commonjs = require('modules/commonjs');

// By the name that the engine knows each by: a path, which may have a query. They last for one run.
let state;

function reset() {
  native.forget();
  state = undefined;
}

function present() {
  if (!state) core.afterRun(reset);
  return (state ??= { files: new Map(), definitions: new Map(), spaces: new Map(), metas: new Map() });
}

/** A script that is no file imports as the main module would. */
const pathOfModule = (name) => (name[0] === '/' ? (present().files.get(name)?.path ?? name) : commonjs.current().module.filename);

function urlOf(path) {
  return `file://${encodeURI(path.toWellFormed()).replace(/[?#]/g, encodeURIComponent)}`;
}

function sourceOfDataUrl(url) {
  const [, type, data] = /^data:([^,]*),([^]*)$/.exec(url) ?? [];
  if (!/javascript/.test(type)) throw require('errors').coded(RangeError, 'ERR_UNKNOWN_MODULE_FORMAT', `Unknown module format: ${type} for URL ${url}`);
  return type.endsWith(';base64') ? Buffer.from(data, 'base64').toString() : require('node/querystring').unescape(data);
}

/** Returns { name, source } for an ES module, and { name, load } for a foreign one. `runsCode` marks CommonJS. */
function find(request, importer) {
  if (request.startsWith('data:')) return { name: request, source: sourceOfDataUrl(request) };
  const [, path, query] = /^(?:file:\/\/(?:localhost)?(?=\/)|(?=\.{0,2}\/))([^?#]*)(.*)$/s.exec(request) ?? [];
  const found = commonjs.locate(path === undefined ? request : require('node/querystring').unescape(path), pathOfModule(importer), 'import');
  if (found[0] !== '/') return { name: found, load: () => require(found) };
  const { files } = present();
  const name = query ? `${found}?${query.slice(1)}` : found;
  if (!files.has(name)) files.set(name, { ...require('modules/dialects').readFile(found), path: found });
  const known = files.get(name);
  if (known.source !== undefined) return { name, source: known.source };
  return { name: found, load: () => commonjs.loadFile(found, undefined, known), runsCode: Boolean(known.body), isJson: !known.body };
}

/** The library makes some exports only when they are read, so those stay accessors. */
function fill(space, exported, isJson) {
  const names = isJson || Object(exported) !== exported ? [] : Object.keys(exported);
  for (const name of [...names, 'default'].sort()) {
    const { get, value } = name === 'default' ? { value: exported } : Object.getOwnPropertyDescriptor(exported, name);
    Object.defineProperty(space, name, get ? { get: () => exported[name], enumerable: true } : { value, enumerable: true });
  }
  return Object.preventExtensions(Object.defineProperty(space, Symbol.toStringTag, { value: 'Module' }));
}

function emptySpace(name) {
  const { spaces } = present();
  if (!spaces.has(name)) spaces.set(name, Object.create(null));
  return spaces.get(name);
}

function foreignSpace({ name, load, isJson }) {
  const space = emptySpace(name);
  return Object.isExtensible(space) ? fill(space, load(), isJson) : space;
}

function checkNames(space, names, request) {
  const missing = names.find((name) => !(name in space));
  if (missing !== undefined) throw new SyntaxError(`The requested module '${request}' does not provide an export named '${missing}'`);
  return space;
}

/** A foreign module is defined anew for each importer, with just the names that it asks for. */
function resolveStatic(request, importer) {
  const { definitions } = present();
  const found = find(request, importer);
  if (!found.load) {
    definitions.set(found.name, found.source);
    return found.name;
  }
  const asked = native.importedNames(request, importer);
  const all = asked.includes('*') ? Object.keys(foreignSpace(found)) : [];
  const names = [...new Set([...asked.filter((name) => name !== '*'), ...all])];
  const evaluate = () => checkNames(foreignSpace(found), names, request);
  if (!found.runsCode) evaluate();
  const name = `${request} (import ${definitions.size})`;
  definitions.set(name, [names, emptySpace(found.name), evaluate]);
  return name;
}

const definitionOf = (name) => present().definitions.get(name);

/** Returns [promise, namespace]. */
function evaluate(name, source) {
  present().definitions.set(name, source);
  const started = native.evaluate(name);
  if (started) return started;
  throw require('errors').coded(Error, 'ERR_REQUIRE_CYCLE_MODULE', `Cannot require() ES Module ${name} in a cycle.`);
}

function requireModule(file, source) {
  const [promise, space] = evaluate(file, source);
  const [progress, reason] = binding('inspect').promiseState(promise);
  if (progress === 'fulfilled') return 'module.exports' in space ? space['module.exports'] : space;
  promise.catch(() => {});
  if (progress === 'rejected') throw reason;
  throw require('errors').coded(Error, 'ERR_REQUIRE_ASYNC_MODULE', `require() cannot be used on ${file}, which has top-level await. Use import() instead.`);
}

/** `names` must be among its exports. */
async function importModule(request, importer, names = []) {
  const found = find(request, importer);
  if (found.load) return checkNames(foreignSpace(found), names, request);
  const [promise, space] = evaluate(found.name, found.source);
  await promise;
  return checkNames(space, names, request);
}

/** script/imports.js lists in the attribute `names` what a static import asked for. */
function importDynamically(request, importer, attributes, { resolve, reject }) {
  importModule(request, importer, attributes?.names && JSON.parse(attributes.names)).then(resolve, reject);
}

function resolveToUrl(request, path) {
  if (/^(\.{0,2}\/|[a-z]+:)/.test(request)) return new URL(request, urlOf(path)).href;
  const found = commonjs.locate(request, path, 'import');
  return found[0] === '/' ? urlOf(found) : found.replace(/^node\//, 'node:');
}

function metaOf(name) {
  const { metas } = present();
  if (!metas.has(name)) {
    const filename = pathOfModule(name);
    const main = filename === commonjs.current().module.filename;
    const resolve = (request) => resolveToUrl(`${request}`, filename);
    metas.set(name, { __proto__: null, dirname: commonjs.folderOf(filename), filename, main, resolve, url: urlOf(filename) });
  }
  return metas.get(name);
}

module.exports = { definitionOf, evaluate, importDynamically, importModule, metaOf, requireModule, resolveStatic };
