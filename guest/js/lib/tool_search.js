// `tools.$search` and `tools.$describe`. No tool's name can hold a `$`, so these hide none, and none hides them.

const native = binding('tools');
const { unknown, GROUP_NAME } = require('tools');

const MOST = 999_999_999;

/** The tools that best match some words. As a model may expect, the arguments can also come in an object. */
function $search(words, options) {
  const query = words?.query ?? words;
  const limit = (typeof options === 'object' ? options?.limit : options) ?? words?.limit ?? 10;
  if (!(Number.isInteger(limit) || limit === Infinity) || limit < 1) {
    throw new TypeError('the limit of tools.$search must be a whole number from 1 up');
  }
  const lines = typeof query === 'string' && query.trim() ? native.search(`${Math.min(limit, MOST)} ${query.trim()}`) : undefined;
  if (lines === undefined) throw new TypeError('tools.$search needs a few words, such as tools.$search("refund a charge")');
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [name, description] = line.split('\t');
      return { name, description };
    });
}

function declare(wanted) {
  const name = typeof wanted === 'string' ? wanted : (wanted?.[GROUP_NAME] ?? wanted?.name);
  if (typeof name !== 'string' || !name) {
    throw new TypeError('tools.$describe needs the name of a tool or group, such as "a.b", or what tools.$search gave');
  }
  const text = native.declare(name) ?? native.declare(name.replace(/^tools\.|\.\*$/g, ''));
  if (text === undefined) throw unknown(name);
  return text;
}

/** The declarations of tools and groups, which are given by name, as matches or as themselves, alone or in lists. */
function $describe(...wanted) {
  const all = (wanted.length ? wanted : [undefined]).flat();
  return all.length ? all.map(declare).join('\n') : '// No tools. Search with other words.\n';
}

module.exports = { $search, $describe };
