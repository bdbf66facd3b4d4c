// node:path, for POSIX paths.

function text(value, name = 'path') {
  if (typeof value !== 'string') throw require('errors').wrongType(name, 'of type string', value);
  return value;
}

/** The names along a path, without "." and with ".." applied where it can be. */
function steps(path, absolute) {
  const kept = [];
  for (const name of path.split('/')) {
    if (name !== '..') {
      if (name !== '' && name !== '.') kept.push(name);
    } else if (kept.length && kept.at(-1) !== '..') {
      kept.pop();
    } else if (!absolute) {
      kept.push(name);
    }
  }
  return kept;
}

function withoutTrailingSlashes(path) {
  let end = path.length;
  while (path[end - 1] === '/') end--;
  return path.slice(0, end);
}

function resolve(...paths) {
  let whole = '';
  for (let i = paths.length - 1; i >= 0 && whole[0] !== '/'; i--) if (text(paths[i], `paths[${i}]`)) whole = `${paths[i]}/${whole}`;
  return `/${steps(whole[0] === '/' ? whole : `${binding('fs').cwd()}/${whole}`, true).join('/')}`;
}

function normalize(path) {
  const absolute = isAbsolute(path);
  const body = steps(path, absolute).join('/');
  if (absolute && !body) return '/';
  return (absolute ? '/' : '') + (body || '.') + (path.endsWith('/') ? '/' : '');
}

function isAbsolute(path) {
  return text(path)[0] === '/';
}

function join(...paths) {
  return normalize(paths.filter((path) => text(path)).join('/'));
}

function relative(from, to) {
  const here = steps(resolve(text(from, 'from')), true);
  const there = steps(resolve(text(to, 'to')), true);
  let shared = 0;
  while (shared < here.length && here[shared] === there[shared]) shared++;
  return [...here.slice(shared).fill('..'), ...there.slice(shared)].join('/');
}

function dirname(path) {
  const cut = withoutTrailingSlashes(text(path)).lastIndexOf('/');
  if (cut <= 0) return path[0] === '/' ? '/' : '.';
  return cut === 1 && path[0] === '/' ? '//' : path.slice(0, cut);
}

function basename(path, suffix) {
  if (suffix !== undefined && text(suffix, 'suffix') === path) return '';
  const trimmed = withoutTrailingSlashes(text(path));
  const base = trimmed.slice(trimmed.lastIndexOf('/') + 1);
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

function extname(path) {
  const base = basename(path);
  const dot = base.lastIndexOf('.');
  return dot <= 0 || base === '..' ? '' : base.slice(dot);
}

function parse(path) {
  const root = isAbsolute(path) ? '/' : '';
  const cut = withoutTrailingSlashes(path).lastIndexOf('/');
  const base = basename(path);
  const ext = extname(path);
  return { root, dir: cut > 0 ? path.slice(0, cut) : root, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format(parts) {
  const { root, dir, base, name, ext } = require('errors').checkType(parts, 'pathObject', 'object');
  const file = base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`;
  const folder = dir || root;
  if (!folder) return file;
  return folder === root ? folder + file : `${folder}/${file}`;
}

function matchesGlob(path, pattern) {
  return require('fs/glob').compile(text(pattern, 'pattern')).match(text(path));
}

const toNamespacedPath = (path) => path;

module.exports = { resolve, normalize, isAbsolute, join, relative, toNamespacedPath, dirname, basename, extname, format, parse, matchesGlob, sep: '/', delimiter: ':' };
module.exports.posix = module.exports;
Object.defineProperty(module.exports, 'win32', { get: () => require('node/path/win32'), enumerable: true });
