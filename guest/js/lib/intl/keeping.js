// Scripts ask for the same formatter over and over in loops, so those that were made are kept.

const native = binding('intl');

const MOST_KEPT = 64;
const MOST_RECENT = 4; // these are found without building a key
const PLAIN = Object.prototype;
const { getPrototypeOf } = Object;

const isPrimitive = (value) => Object(value) !== value && typeof value !== 'symbol';

/** A text that stands for the arguments, or undefined if they are more than plain data. */
function keyOf(locales, options) {
  const tags = Array.isArray(locales) ? locales : [locales];
  const entries = Object.entries(options ?? {});
  if (!tags.every(isPrimitive) || !entries.every(([, value]) => isPrimitive(value))) return undefined;
  return JSON.stringify([typeof locales, ...[...tags, ...entries.flat()].map((value) => `${typeof value} ${value}`)]);
}

function hasEntries(options, entries) {
  let at = 0;
  for (const name in options) if (name !== entries[at++] || options[name] !== entries[at++]) return false;
  return at === entries.length;
}

/** Wraps make(locales, options, kind), whose results never change. With a `kind`, they depend on the local zone too. */
function keeping(make) {
  const kept = new Map();
  const recent = [];
  const find = (locales, options, kind, tz) => {
    const key = keyOf(locales, options);
    if (key === undefined) return make(locales, options, kind);
    const made = kept.get(key + kind + tz) ?? make(locales, options, kind);
    if (kept.size === MOST_KEPT) kept.clear();
    kept.set(key + kind + tz, made);
    if (typeof locales !== 'object') recent.length = Math.min(recent.unshift({ locales, entries: Object.entries(options ?? {}).flat(), kind, tz, made }), MOST_RECENT);
    return made;
  };
  return (locales, options, kind) => {
    if (options !== undefined && (options === null || getPrototypeOf(options) !== PLAIN)) return make(locales, options, kind);
    const tz = kind && native.tz();
    for (let i = 0; i < recent.length; i++) {
      const last = recent[i];
      if (last.locales === locales && last.kind === kind && last.tz === tz && hasEntries(options, last.entries)) return last.made;
    }
    return find(locales, options, kind, tz);
  };
}

module.exports = { keeping };
