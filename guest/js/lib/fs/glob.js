// fs.glob and path.matchesGlob.

const sys = binding('fs');
const { checkType } = require('errors');
const { pathOf } = require('fs/arguments');
const { failed } = require('fs/errors');
const { basename, dirname, join, resolve } = require('node/path');
const { GLOBSTAR, Minimatch } = require('packages/minimatch');

const FOLDER = 1;

const compile = (pattern) => new Minimatch(pattern, { nocomment: true, nonegate: true, optimizationLevel: 2, platform: 'linux', windowsPathsNoEscape: true });

class Search {
  /** Maps each path that matched to its type. */
  found = new Map();

  constructor({ cwd = '.', exclude, withFileTypes }) {
    this.root = resolve(pathOf(cwd));
    this.withFileTypes = withFileTypes;
    const excluded = Array.isArray(exclude) ? exclude.map((pattern) => compile(resolve(this.root, pattern))) : [];
    this.excludes = (path, type) =>
      typeof exclude === 'function' ? exclude(this.result(path, type)) : excluded.some((glob) => glob.match(resolve(this.root, path) + (type === FOLDER ? '/' : '')));
  }

  result(path, type) {
    return this.withFileTypes ? new (require('fs/stats').Dirent)(basename(path), type, dirname(resolve(this.root, path))) : path;
  }

  /** Matches `parts`, which are names, regular expressions and GLOBSTAR, below `path`. */
  descend(path, type, parts) {
    if (!parts.length) return void this.found.set(path, type);
    const [part, ...rest] = parts;
    const full = resolve(this.root, path);
    if (part === '') {
      if (sys.stat(full, true)[0] === FOLDER) this.descend(path, type, rest);
    } else if (typeof part === 'string') {
      const fields = sys.stat(join(full, part), false);
      if (!failed(fields) && !this.excludes(join(path, part), fields[0])) this.descend(join(path, part), fields[0], rest);
    } else {
      if (part === GLOBSTAR) this.descend(path, type, rest);
      const entries = sys.list(full);
      for (const [name, kind] of failed(entries) ? [] : entries) {
        const child = join(path, name);
        if ((part === GLOBSTAR ? name[0] === '.' : !part.test(name)) || this.excludes(child, kind)) continue;
        if (part !== GLOBSTAR) this.descend(child, kind, rest);
        else if (kind === FOLDER) this.descend(child, kind, parts);
        else if (!rest.length) this.found.set(child, kind);
      }
    }
  }
}

function glob(patterns, options = {}) {
  const search = new Search(options);
  for (const pattern of [patterns].flat()) {
    for (const parts of compile(checkType(pattern, 'patterns', 'string')).set) search.descend(parts[0] === '' ? '/' : '.', FOLDER, parts);
  }
  return Array.from(search.found, ([path, type]) => search.result(path, type));
}

module.exports = { compile, glob };
