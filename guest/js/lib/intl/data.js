// CLDR, as guest/assets/locales.mjs lays it out.

const native = binding('intl');

const loaded = new Map();

function remember(name, load) {
  if (!loaded.has(name)) loaded.set(name, load());
  return loaded.get(name);
}

function read(name, parent) {
  const own = native.data(`intl/${name}`);
  return own && !Array.isArray(own) ? Object.setPrototypeOf(own, parent) : (own ?? parent);
}

const shared = (name) => remember(name, () => read(name, null));

/** The locale, and those that it inherits from. */
function lineage(locale) {
  const { parents } = shared('locales');
  const all = [];
  for (let tag = locale; tag; tag = parents[tag]) all.push(tag);
  return all;
}

/** What the locale lacks is null or undefined. Inherited keys are on the prototype. */
function section(name, locale) {
  return remember(`${name}/${locale}`, () => {
    const parent = shared('locales').parents[locale];
    return read(`${name}/${locale}`, parent ? section(name, parent) : null) ?? Object.create(null);
  });
}

/** The locale's region, or its language's likeliest. */
function regionOf(locale) {
  return /-([A-Z]{2}|\d{3})$/.exec(locale)?.[1] ?? shared('locales').likely[locale]?.slice(-2) ?? 'CN';
}

/** Fills in a pattern such as "{0} and {1}". */
const fill = (pattern, ...values) => pattern.replace(/\{(\d)\}/g, (_, index) => values[index]);

/** As fill(), where each value is a list of parts, and so is the result. */
function fillParts(pattern, ...values) {
  return pattern.split(/\{(\d)\}/).flatMap((piece, i) => (i % 2 ? values[piece] : piece ? [{ type: 'literal', value: piece }] : []));
}

/** Copies the parts, leaving out empty ones and joining literals that meet. */
function tidyParts(parts) {
  const tidy = [];
  for (const part of parts) {
    const last = tidy.at(-1);
    if (part.type === 'literal' && last?.type === 'literal' && last.source === part.source && last.unit === part.unit) last.value += part.value;
    else if (part.value) tidy.push({ ...part });
  }
  return tidy;
}

function textOf(parts) {
  let text = '';
  for (let i = 0; i < parts.length; i++) text += parts[i].value;
  return text;
}

/** A function that writes the ASCII digits of a text in this numbering system. */
function digitWriter(system) {
  if (system === 'latn') return (text) => text;
  const digits = [...shared('digits')[system]];
  return (text) => text.replace(/\d/g, (digit) => digits[digit]);
}

/** One of the locale's symbol tables or patterns, for a numbering system that it may not know. */
function forNumbers(locale, system, name) {
  const numbers = section('numbers', locale);
  return numbers[`${system}/${name}`] ?? numbers[`latn/${name}`];
}

module.exports = { shared, section, lineage, regionOf, fill, fillParts, tidyParts, textOf, digitWriter, forNumbers };
