const { section, textOf, tidyParts } = require('intl/data');
const { Request, service } = require('intl/options');

const TYPES = { conjunction: 'standard', disjunction: 'or', unit: 'unit' };

/** Spanish and Hebrew change their "and" and "or" to suit the word that follows. */
function suited(locale, pattern, next) {
  if (/^es\b/.test(locale) && /^(i|hi(?![ae]))/i.test(next)) return pattern.replace(' y ', ' e ');
  if (/^es\b/.test(locale) && /^(h?o|8|11( |$))/i.test(next)) return pattern.replace(' o ', ' u ');
  return /^he\b/.test(locale) && /^[^\u0591-\u05f4]/.test(next) ? pattern.replace('ו{1}', 'ו-{1}') : pattern;
}

/** Each item is a list of parts. */
function listParts(locale, type, style, items) {
  const patterns = section('lists', locale)[TYPES[type] + (style === 'long' ? '' : `-${style}`)];
  const literal = (value) => ({ type: 'literal', value });
  const parts = [];
  let closing = '';
  for (let i = 0; i + 1 < items.length; i++) {
    const isLast = i + 2 === items.length;
    const pattern = isLast ? suited(locale, i ? patterns.end : patterns[2], textOf(items[i + 1])) : i ? patterns.middle : patterns.start;
    const [before, between, after] = pattern.split(/\{\d\}/);
    parts.push(literal(before), ...items[i], literal(between));
    closing = after + closing;
  }
  return tidyParts([...parts, ...(items.at(-1) ?? []), literal(closing)]);
}

class ListFormat {
  #resolved;

  constructor(locales = undefined, options = undefined) {
    const request = new Request('ListFormat', locales, options);
    const type = request.choice('type', Object.keys(TYPES), 'conjunction');
    this.#resolved = { locale: request.locale, type, style: request.choice('style', ['long', 'short', 'narrow'], 'long') };
  }

  #parts(list = []) {
    const { locale, type, style } = this.#resolved;
    const items = [];
    for (const value of list) {
      if (typeof value !== 'string') throw new TypeError(`Iterable yielded ${String(value)} which is not a string`);
      items.push([{ type: 'element', value }]);
    }
    return listParts(locale, type, style, items);
  }

  format(list) {
    return textOf(this.#parts(list));
  }

  formatToParts(list) {
    return this.#parts(list);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { ListFormat: service(ListFormat), listParts };
