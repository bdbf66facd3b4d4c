// `require` and `module`, as a script sees them. Nearly every program loads this, so it loads others only when needed.

const core = binding('core');
const native = binding('modules');

// The packages that come with the sandbox, and where in the library each is.
const BUNDLED = {
  __proto__: null,
  'csv-parse': 'csv/parse',
  'csv-parse/sync': 'csv/parse-sync',
  'csv-stringify': 'packages/csv-stringify',
  'csv-stringify/sync': 'packages/csv-stringify-sync',
  papaparse: 'packages/papaparse',
};

const cache = Object.create(null);
let launch;

// A script may change a file between runs, so each run loads its modules afresh.
function reset() {
  for (const file in cache) delete cache[file];
  launch = undefined;
}

const folderOf = (file) => file.slice(0, file.lastIndexOf('/')) || '/';

/** The library's name for one of Node's own modules, or undefined. */
function builtinName(request) {
  const name = request.startsWith('node:') ? request.slice(5) : request;
  return request !== 'test' && native.has(`node/${name}`) ? `node/${name}` : undefined;
}

/** The absolute path of a file, or else the name of one of the library's modules. `how` is "require" or "import". */
function locate(request, parentFile, how, folders = [folderOf(parentFile)]) {
  const builtin = builtinName(request);
  if (builtin) return builtin;
  for (const folder of request.startsWith('node:') ? [] : folders) {
    const file = require('modules/resolve').resolveFile(request, folder, how);
    if (file) return file;
  }
  if (BUNDLED[request]) return BUNDLED[request];
  throw require('modules/missing').notFound(request, parentFile, how);
}

function checkRequest(request, name) {
  if (typeof request !== 'string') throw require('errors').wrongType(name, 'of type string', request);
  if (!request) throw require('errors').wrongValue(name, request, 'must be a non-empty string');
  return request;
}

class Module {
  #parent;

  constructor(id = '', parent = null) {
    Object.assign(this, { id, path: folderOf(id), exports: {}, filename: id, loaded: false, children: [] });
    this.#parent = parent;
  }

  get parent() {
    return this.#parent;
  }

  get paths() {
    return require('modules/resolve').packageFolders(this.path);
  }

  require(request) {
    const found = locate(checkRequest(request, 'id'), this.filename, 'require');
    return found[0] === '/' ? loadFile(found, this) : require(found);
  }
}

function makeRequire(parent) {
  const load = { require: (request) => parent.require(request) }.require;
  load.resolve = (request, options) => {
    const folders = options?.paths?.map((folder) => require('node/path').resolve(folder));
    const found = locate(checkRequest(request, 'request'), parent.filename, 'require', folders);
    return found[0] === '/' ? found : request;
  };
  load.main = current().module;
  load.cache = cache;
  return load;
}

function runBody(target, body) {
  body.call(target.exports, target.exports, makeRequire(target), target, target.filename, target.path);
  target.loaded = true;
}

/** `known` is what modules/dialects.js says of the file, if it has been asked. */
function loadFile(file, parent, known) {
  current();
  if (cache[file]) return cache[file].exports;
  const { json, body, source } = known ?? require('modules/dialects').readFile(file);
  const loaded = (cache[file] = new Module(file, parent));
  try {
    if (body) runBody(loaded, body);
    else loaded.exports = source === undefined ? json : require('modules/es').requireModule(file, source);
  } catch (error) {
    delete cache[file];
    throw error;
  }
  loaded.loaded = true;
  parent?.children.push(loaded);
  return loaded.exports;
}

/** Says what this run's main module is. `argv` and `execArgv` are for `process`. */
function start(file, argv, execArgv) {
  if (!launch) core.afterRun(reset);
  launch = { module: new Module(file), argv, execArgv };
  launch.module.id = '.';
  launch.require = makeRequire(launch.module);
  return launch;
}

/** A script that is no file acts as if it were one. If it ends by setting `module.exports`, that is not its result. */
function startScript() {
  const file = '/workspace/script.js';
  const main = start(file, [file, ...core.script().args], []).module;
  let exported = main.exports;
  const set = (value) => core.setExported((exported = value));
  Object.defineProperty(main, 'exports', { get: () => exported, set });
  return launch;
}

const current = () => launch ?? startScript();

/** The globals that stand in, outside a CommonJS file, for the names that one is given. */
const scope = {
  require: () => current().require,
  module: () => current().module,
  exports: () => current().module.exports,
  __filename: () => current().module.filename,
  __dirname: () => current().module.path,
};

module.exports = { Module, builtinName, cache, current, folderOf, loadFile, locate, makeRequire, runBody, scope, start };
