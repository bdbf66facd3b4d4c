// CLDR, as JSON. The asset intl/SECTION/LOCALE holds what the locale changes in its parent's section, and is left out if
// that is nothing. The assets intl/NAME hold what all locales share. guest/js/lib/intl/data.js reads them.
import { filterKeys, localeFile, locales, mapValues, parentOf, readJson, supplemental, withPrefix } from './lib/cldr.mjs';
import { cities, fields, gregory, iso8601, thaiBuddhist, zoneFacts, zoneNames } from './lib/date-data.mjs';
import { currencyNames, currencySymbols, numbers, UNITS, units } from './lib/number-data.mjs';

const { likelySubtags } = supplemental('likelySubtags');

const namesIn = (locale, file) => localeFile(locale, file)?.localeDisplayNames;

/** Keys such as US and US-alt-short. Other alternatives are left out. */
const displayNames = (file) => (locale) => filterKeys(namesIn(locale, file)?.[file], (key) => !/-alt-(?!short)|-menu-/.test(key));

function localePatterns(locale) {
  const { localeDisplayPattern, types } = namesIn(locale, 'localeDisplayNames');
  return { ...localeDisplayPattern, calendars: filterKeys(withPrefix(types?.calendar, ''), (name) => name !== 'core') };
}

const SECTIONS = {
  numbers,
  currencies: currencySymbols,
  'currency-names': currencyNames,
  units,
  gregory,
  fields,
  zones: zoneNames,
  cities,
  lists: (locale) => withPrefix(localeFile(locale, 'listPatterns').listPatterns, 'listPattern-type-'),
  languages: displayNames('languages'),
  regions: displayNames('territories'),
  scripts: displayNames('scripts'),
  'locale-names': localePatterns,
};

function* sectionAssets(section, read) {
  const whole = new Map(locales.map((locale) => [locale, read(locale)]));
  for (const [locale, own] of whole) {
    const inherited = whole.get(parentOf(locale)) ?? {};
    const changes = { ...mapValues(inherited, () => null), ...own };
    const changed = filterKeys(changes, (key, value) => JSON.stringify(value) !== JSON.stringify(inherited[key] ?? null));
    if (Object.keys(changed).length) yield [`${section}/${locale}`, changed];
  }
}

/** Each tag that has data, and the tag that it inherits from. */
function parents() {
  const table = Object.fromEntries(locales.map((locale) => [locale, parentOf(locale) ?? '']));
  for (const tag of readJson('defaultContent.json').defaultContent) {
    const parent = tag.split('-').slice(0, -1).join('-');
    if (parent in table) table[tag] ??= parent;
  }
  for (const region of ['CN', 'SG', 'TW', 'HK', 'MO']) table[`zh-${region}`] = likelySubtags[`zh-${region}`] ?? `zh-Hans-${region}`;
  return table;
}

function shared() {
  const { alias } = supplemental('aliases').metadata;
  const replacements = (table) => mapValues(table, (entry) => entry._replacement.split(' ')[0]);
  const { currencyData } = supplemental('currencyData');
  const systems = filterKeys(supplemental('numberingSystems').numberingSystems, (name, entry) => entry._digits && name !== 'arabext');
  const cycles = mapValues(supplemental('timeData').timeData, (entry) => entry._preferred);
  const isOurs = (tag) => locales.includes(tag) && /^[a-z]+(-Han[st])?$/.test(tag);
  return {
    locales: { parents: parents(), likely: filterKeys(likelySubtags, isOurs), twelveHours: filterKeys(cycles, (key, letter) => letter === 'h' || key.includes('-')) },
    aliases: { language: replacements(alias.languageAlias), region: replacements(alias.territoryAlias) },
    likely: likelySubtags,
    digits: mapValues(systems, (entry) => entry._digits),
    'currency-digits': filterKeys(mapValues(currencyData.fractions, (entry) => Number(entry._digits)), (code, digits) => digits !== 2),
    'unit-list': UNITS,
    regions: {
      week: filterKeys(supplemental('weekData').weekData, (key) => /^(firstDay|weekend)/.test(key)),
      calendars: supplemental('calendarPreferenceData').calendarPreferenceData,
      rightToLeft: Object.keys(filterKeys(readJson('scriptMetadata.json').scriptMetadata, (script, entry) => entry.rtl === 'YES')),
    },
    buddhist: thaiBuddhist(),
    iso8601: iso8601(),
    ...zoneFacts(),
  };
}

export default function () {
  const assets = [...Object.entries(shared()), ...Object.entries(SECTIONS).flatMap(([section, read]) => [...sectionAssets(section, read)])];
  return assets.map(([name, value]) => [`intl/${name}`, JSON.stringify(value)]);
}
