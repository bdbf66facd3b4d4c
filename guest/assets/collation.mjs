// The order of text, as guest/js/collation/table.c reads it. collation/root/PAGE has the root's entries for 256 code
// points, and collation/LOCALE/TYPE a locale's changes. intl/collations says what there is, and holds the settings.
import { has, locales, parentOf, readText } from './lib/cldr.mjs';
import { element, numbersOf, Tailoring } from './lib/tailoring.mjs';
import { varint } from './lib/varint.mjs';

const TYPES = { standard: 'default', phonebook: 'phonebk', traditional: 'trad', pinyin: 'pinyin', stroke: 'stroke' };
const SCRIPTS = { Arab: /\p{sc=Arab}/u, Cyrl: /\p{sc=Cyrl}/u, Deva: /\p{sc=Deva}/u, Grek: /\p{sc=Grek}/u, Hang: /\p{sc=Hang}/u, Hebr: /\p{sc=Hebr}/u, Kana: /\p{sc=Hira}/u, Latn: /\p{sc=Latn}/u, Thai: /\p{sc=Thai}/u };
const UPPER_TERTIARIES = [0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0e, 0x11, 0x12, 0x1d];
const [FIRST_HAN, IMPLICIT, FIRST_UNASSIGNED] = [0x8000000, 0x9000000, 0xa000000];

/** As collation_implicit_element() in table.c. */
function implicit(c) {
  const isHan = (c >= 0x3400 && c <= 0x9fff) || (c >= 0xf900 && c <= 0xfaff) || (c >= 0x20000 && c <= 0x3ffff);
  return element([((!isHan ? FIRST_UNASSIGNED : c >= 0x4e00 && c <= 0x9fff ? IMPLICIT : IMPLICIT + 0x10000) + c) / 4096, 0x20, 2]);
}

/** The table writes a character's implicit weight as two elements. */
function readElements(text) {
  const raw = [...text.matchAll(/\[.(\w+)\.(\w+)\.(\w+)\]/g)].map((match) => match.slice(1).map((hex) => parseInt(hex, 16)));
  return raw.flatMap(([primary, secondary, tertiary], i) => {
    if (primary && !tertiary) return [];
    const isImplicit = primary >= 0xfb00 && primary < 0xfc00;
    const base = isImplicit ? implicit(((primary & 0x3f) << 15) | (raw[i + 1][0] & 0x7fff)).weights[0].base : primary;
    return tertiary ? [element([base, secondary, tertiary], primary && UPPER_TERTIARIES.includes(tertiary) ? 2 : 0)] : [];
  });
}

function readRoot() {
  const root = new Map();
  let lastPunctuation = 0;
  for (const [, codes, elements] of readText('uca/allkeys_CLDR.txt').matchAll(/^([0-9A-F ]+?) *; (\S+)/gm)) {
    const text = String.fromCodePoint(...codes.split(' ').map((hex) => parseInt(hex, 16)));
    if (text === text.normalize('NFD')) root.set(text, readElements(elements));
    if (elements.startsWith('[*')) lastPunctuation = Math.max(lastPunctuation, parseInt(elements.slice(2, 6), 16));
  }
  return { root, lastPunctuation };
}

/** Entries by first character, the longest first. Numbers are differences from the entry before, which deflate well. */
function encode(entries) {
  const sorted = entries.map(([text, elements]) => [[...text].map((c) => c.codePointAt(0)), elements]);
  sorted.sort(([a], [b]) => a[0] - b[0] || b.length - a.length);
  const total = (size) => sorted.reduce((sum, entry) => sum + size(entry), 0);
  const numbers = [sorted.length, total(([key]) => key.length - 1), total(([, elements]) => elements.length)];
  let [lastCharacter, lastPrimary] = [0, 0];
  for (const [[first, ...rest], elements] of sorted) {
    numbers.push(first - lastCharacter, rest.length, ...rest, elements.length);
    lastCharacter = first;
    for (const each of elements) {
      const [primary, secondary, tertiary] = numbersOf(each);
      numbers.push(primary - lastPrimary, secondary, tertiary + (each.caseBits << 14));
      lastPrimary = primary;
    }
  }
  return numbers.flatMap(varint);
}

function scriptRange(root, script) {
  if (script === 'Hani') return [[FIRST_HAN, FIRST_UNASSIGNED]];
  if (!SCRIPTS[script]) return [];
  const isLetter = ([text, elements]) => elements.length === 1 && /^[\p{Ll}\p{Lo}\p{M}]$/u.test(text) && SCRIPTS[script].test(text);
  const primaries = [...root].filter(isLetter).map(([, [only]]) => numbersOf(only)[0]).filter((primary) => primary >= numbersOf(root.get('a')[0])[0]);
  return [[Math.min(...primaries), Math.max(...primaries) + 4096]];
}

function rulesIn(locale) {
  const path = `collation/${locale.replaceAll('-', '_')}.xml`;
  const xml = has(path) ? readText(path).replace(/<!--[^]*?-->/g, '') : '';
  const found = [...xml.matchAll(/<collation\s([^>]*)>\s*<cr>\s*<!\[CDATA\[([^]*?)\]\]>/g)].filter(([, attributes]) => !/alt=|unconfirmed/.test(attributes));
  return { preferred: /<defaultCollation>(\w+)/.exec(xml)?.[1], byType: new Map(found.map(([, attributes, rules]) => [/type=.([\w-]+)/.exec(attributes)[1], rules])) };
}

function importedRules(tag) {
  const [language, type] = tag.split('-u-co-');
  return rulesIn(language).byType.get(type);
}

function tailor(root, rules) {
  const rootElements = (text) => root.get(text) ?? ([...text].length === 1 ? [implicit(text.codePointAt(0))] : undefined);
  const tailoring = new Tailoring(rootElements, importedRules);
  tailoring.apply(rules);
  tailoring.finish();
  // The rarest ideographs would double the size. They go after the others, by code point.
  const entries = [...tailoring.mappings].filter(([text]) => text.codePointAt(0) < 0x20000);
  const firsts = new Set(entries.map(([text]) => text.codePointAt(0)));
  const singles = [...firsts].map((c) => [String.fromCodePoint(c), rootElements(String.fromCodePoint(c))]);
  const table = new Map([...singles, ...[...root].filter(([text]) => firsts.has(text.codePointAt(0))), ...entries]);
  const { reorder = [], caseFirst, alternate, backwards } = tailoring.settings;
  const scripts = reorder.flatMap((script) => scriptRange(root, script)).flat();
  return [encode([...table]), { scripts, caseFirst: caseFirst?.[0], ignorePunctuation: alternate?.[0] === 'shifted', backwards: Boolean(backwards) }];
}

export default function () {
  const { root, lastPunctuation } = readRoot();
  const pages = new Map();
  for (const entry of root) {
    const page = entry[0].codePointAt(0) >> 8;
    pages.set(page, pages.get(page) ?? []).get(page).push(entry);
  }
  const assets = [...pages].map(([page, entries]) => [`collation/root/${page}`, encode(entries)]);
  const index = { punctuationEnd: (lastPunctuation + 1) * 4096, preferred: {}, settings: {} };
  for (const locale of locales) {
    const { preferred, byType } = rulesIn(locale);
    if (preferred && (preferred !== 'standard' || parentOf(locale))) index.preferred[locale] = TYPES[preferred];
    for (const [type, rules] of [...byType].filter(([name]) => name in TYPES)) {
      const [table, settings] = tailor(root, rules);
      index.settings[`${locale}/${TYPES[type]}`] = settings;
      assets.push([`collation/${locale}/${TYPES[type]}`, table]);
    }
  }
  return [...assets, ['intl/collations', JSON.stringify(index)]];
}
