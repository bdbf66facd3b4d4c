// Finds the file that a `require` or an `import` means. `how` is one of those two words.

const sys = binding('fs');
const { coded } = require('errors');
const { basename, dirname, join, resolve } = require('node/path');

const [FILE, FOLDER] = [0, 1];
const EXTENSIONS = ['.js', '.json', '.cjs', '.mjs', '.ts'];

const typeOf = (path) => sys.stat(path, true)[0];
const isPath = (request) => /^(\/|\.\.?(\/|$))/.test(request);

function manifestIn(folder) {
  const path = join(folder, 'package.json');
  if (typeOf(path) !== FILE) return undefined;
  const text = require('fs/contents').readFile(path, 'utf8');
  try {
    return { ...JSON.parse(text.replace(/^\ufeff/, '')), folder, path };
  } catch (error) {
    throw coded(Error, 'ERR_INVALID_PACKAGE_CONFIG', `Invalid package config ${path}: ${error.message}`);
  }
}

function ancestors(folder) {
  const all = [folder];
  while (folder !== '/') all.push((folder = dirname(folder)));
  return all;
}

/** The package.json that governs the files of `folder`. */
function nearestManifest(folder) {
  for (const each of ancestors(folder)) {
    if (basename(each) === 'node_modules') break;
    const manifest = manifestIn(each);
    if (manifest) return manifest;
  }
  return undefined;
}

const packageFolders = (folder) => ancestors(folder).filter((each) => basename(each) !== 'node_modules').map((each) => join(each, 'node_modules'));

const asFile = (path) => ['', ...EXTENSIONS].map((extension) => path + extension).find((candidate) => typeOf(candidate) === FILE);

function asFolder(path) {
  const main = manifestIn(path)?.main;
  return (typeof main === 'string' && (asFile(join(path, main)) ?? asFile(join(path, main, 'index')))) || asFile(join(path, 'index'));
}

/** Unlike Node's, an `import` too may leave out the extension, as TypeScript's do, or write .js for a .ts file. */
function find(path) {
  return (path.endsWith('/') ? undefined : asFile(path)) ?? asFolder(path) ?? (/\.[cm]?js$/.test(path) ? asFile(path.replace(/js$/, 'ts')) : undefined);
}

/** Follows the conditions and fallbacks of one entry of "exports" or "imports". */
function chooseTarget(target, how) {
  if (typeof target !== 'object' || target === null) return target;
  const choices = Array.isArray(target) ? target : Object.keys(target).filter((key) => [how, 'node', 'module-sync', 'default'].includes(key)).map((key) => target[key]);
  return choices.map((choice) => chooseTarget(choice, how)).find((choice) => choice !== undefined);
}

function lookUp(map, key, how) {
  if (Object.hasOwn(map, key)) return chooseTarget(map[key], how);
  const patterns = Object.keys(map).filter((pattern) => pattern.includes('*'));
  for (const pattern of patterns.sort((a, b) => b.indexOf('*') - a.indexOf('*') || b.length - a.length)) {
    const [head, tail] = pattern.split('*');
    if (key.length >= pattern.length && key.startsWith(head) && key.endsWith(tail)) {
      return chooseTarget(map[pattern], how)?.replaceAll('*', () => key.slice(head.length, key.length - tail.length));
    }
  }
  return undefined;
}

function exported({ exports: entries, folder, path }, subpath, how) {
  const target = lookUp(Object.keys(entries)[0]?.startsWith('.') && typeof entries === 'object' ? entries : { '.': entries }, subpath, how);
  if (target) return asFile(join(folder, target));
  const what = subpath === '.' ? 'No "exports" main defined' : `Package subpath '${subpath}' is not defined by "exports"`;
  throw coded(Error, 'ERR_PACKAGE_PATH_NOT_EXPORTED', `${what} in ${path}`);
}

const packageName = (request) => request.split('/', request[0] === '@' ? 2 : 1).join('/');

function inPackage(request, from, how) {
  const name = packageName(request);
  const subpath = `.${request.slice(name.length)}`;
  const own = nearestManifest(from);
  if (own?.name === name && own.exports) return exported(own, subpath, how);
  for (const folder of packageFolders(from)) {
    if (typeOf(folder) !== FOLDER) continue;
    const manifest = manifestIn(join(folder, name));
    const found = manifest?.exports ? exported(manifest, subpath, how) : find(join(folder, request));
    if (found) return found;
  }
  return undefined;
}

function locate(request, from, how) {
  if (isPath(request)) return find(resolve(from, request) + (/(^|\/)\.{0,2}$/.test(request) ? '/' : ''));
  if (request[0] !== '#') return inPackage(request, from, how);
  const manifest = nearestManifest(from);
  const target = lookUp(manifest?.imports ?? {}, request, how);
  if (!target) throw coded(TypeError, 'ERR_PACKAGE_IMPORT_NOT_DEFINED', `Package import specifier "${request}" is not defined${manifest ? ` in package ${manifest.path}` : ''}`);
  return isPath(target) ? asFile(join(manifest.folder, target)) : inPackage(target, manifest.folder, how);
}

/** The real path of the file, or undefined. `from` is a folder. */
function resolveFile(request, from, how) {
  const path = locate(request, from, how);
  return path && require('fs/errors').check(sys.realpath(path), 'realpath', path);
}

module.exports = { isPath, nearestManifest, packageFolders, packageName, resolveFile };
