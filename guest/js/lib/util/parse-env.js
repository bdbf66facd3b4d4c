// util.parseEnv: the text of a .env file.

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([^\s#=][^=\n]*?)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

module.exports = function parseEnv(content) {
  const text = require('errors').checkType(content, 'content', 'string').replace(/^\ufeff|\r/g, '');
  const found = new Map();
  for (const [, name, double, single, back, bare] of text.matchAll(ASSIGNMENT)) found.set(name, double?.replaceAll('\\n', '\n') ?? single ?? back ?? bare.trim());
  return { __proto__: null, ...Object.fromEntries([...found].sort(([a], [b]) => (a < b ? -1 : 1))) };
};
