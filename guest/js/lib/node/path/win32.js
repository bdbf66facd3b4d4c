// node:path/win32, for reading paths that came from Windows. Below the root, they follow the rules of POSIX ones.

const posix = require('node/path');
const { checkType } = require('errors');

const ROOT = /^(?:[\\/]{2}[^\\/]+[\\/]+[^\\/]+[\\/]?|[a-z]:[\\/]?|[\\/]|)/i;
const forward = (path) => path.replaceAll('\\', '/');
const backward = (path) => path.replaceAll('/', '\\');

/** `device` is the drive or the share. */
function split(path) {
  const [root] = ROOT.exec(checkType(path, 'path', 'string'));
  const device = backward(root).replace(/\\$/, '');
  return { root, device, absolute: device !== root || device.length > 2, rest: path.slice(root.length) };
}

function normalize(path) {
  const { device, absolute, rest } = split(path);
  return device + backward(posix.normalize((absolute ? '/' : '') + forward(rest)));
}

function resolve(...paths) {
  let drive = '';
  let whole = posix.resolve();
  for (const { device, absolute, rest } of paths.map(split)) {
    const moves = device && drive && device.toLowerCase() !== drive.toLowerCase();
    whole = posix.resolve(absolute || moves ? '/' : whole, `./${forward(rest)}`);
    drive = device || drive;
  }
  return drive + backward(whole);
}

function relative(from, to) {
  const [here, there] = [from, to].map((path) => resolve(path).split('\\').filter(Boolean));
  let shared = 0;
  while (shared < here.length && here[shared].toLowerCase() === there[shared]?.toLowerCase()) shared++;
  if (split(resolve(from)).device.toLowerCase() !== split(resolve(to)).device.toLowerCase()) return resolve(to);
  return [...here.slice(shared).fill('..'), ...there.slice(shared)].join('\\');
}

function parse(path) {
  const { root, rest } = split(path);
  const { dir, base, ext, name } = posix.parse(forward(rest));
  return { root, dir: root + rest.slice(0, dir.length), base, ext, name };
}

function format(parts) {
  const file = posix.format({ ...parts, root: '', dir: '' });
  const folder = parts.dir || parts.root || '';
  return !folder || folder === parts.root ? folder + file : `${folder}\\${file}`;
}

module.exports = {
  resolve,
  normalize,
  isAbsolute: (path) => split(path).absolute,
  join: (...paths) => normalize(paths.filter((path) => checkType(path, 'path', 'string')).join('\\')),
  relative,
  dirname: (path) => parse(path).dir || '.',
  basename: (path, suffix) => posix.basename(forward(split(path).rest), suffix),
  extname: (path) => parse(path).ext,
  format,
  parse,
  sep: '\\',
  delimiter: ';',
  posix,
};
module.exports.win32 = module.exports;
