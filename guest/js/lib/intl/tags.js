// Language tags: Unicode's BCP 47 locale identifiers.

const { shared } = require('intl/data');

const TAG = /^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-(?:[a-z\d]{5,8}|\d[a-z\d]{3}))*)((?:-[a-wyz\d](?:-[a-z\d]{2,8})+)*)(-x(?:-[a-z\d]{1,8})+)?$/;

const hasRepeats = (list) => new Set(list).size < list.length;
const titleCase = (word) => word[0].toUpperCase() + word.slice(1);

/** Undefined if the text is no tag. `keywords` has the pairs of the -u- extension. */
function parseTag(text) {
  const match = /^[\w-]+$/.test(text) && TAG.exec(text.toLowerCase());
  if (!match) return undefined;
  const variants = match[4].split('-').slice(1);
  const extensions = match[5].split(/(?=-.-)/).filter(Boolean);
  if (hasRepeats(variants) || hasRepeats(extensions.map((extension) => extension[1]))) return undefined;
  const keywords = Object.create(null);
  const [attributes, ...pairs] = (extensions.find((extension) => extension[1] === 'u') ?? '').slice(2).split(/-(?=\w\w(?:-|$))/);
  for (const pair of pairs) keywords[pair.slice(0, 2)] ??= pair.slice(3) || 'true';
  const others = extensions.filter((extension) => extension[1] !== 'u');
  return { language: match[1], script: match[2] && titleCase(match[2]), region: match[3]?.toUpperCase(), variants, attributes, keywords, others, own: match[6] ?? '' };
}

function replaceAliases(tag) {
  const aliases = shared('aliases');
  const replacement = parseTag(aliases.language[tag.language] ?? '');
  const region = tag.region ?? replacement?.region;
  return { ...tag, language: replacement?.language ?? tag.language, script: tag.script ?? replacement?.script, region: aliases.region[region] ?? region };
}

const baseName = ({ language, script, region, variants = [] }) => [language, script, region, ...variants.toSorted()].filter(Boolean).join('-');

function writeTag(tag) {
  const pairs = Object.entries(tag.keywords).map(([key, value]) => (value === 'true' ? `-${key}` : `-${key}-${value}`));
  const unicode = tag.attributes + pairs.sort().join('');
  return baseName(tag) + [...tag.others, unicode && `-u${unicode}`].sort().join('') + tag.own;
}

function canonicalTag(text) {
  const tag = parseTag(text);
  if (!tag) throw new RangeError(`Incorrect locale information provided: '${text}' is no language tag such as en-US`);
  return replaceAliases(tag);
}

module.exports = { parseTag, canonicalTag, replaceAliases, baseName, writeTag };
