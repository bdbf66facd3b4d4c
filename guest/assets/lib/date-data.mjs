// A locale's calendar, and the names of zones.
import { filterKeys, localeFile, mapValues, readJson, readText, supplemental, withPrefix, zoneLeaves } from './cldr.mjs';

const STYLES = ['full', 'long', 'medium', 'short'];
const DAY_PERIODS = supplemental('dayPeriods').dayPeriodRuleSet;

const patternOf = (entry) => entry._value ?? entry;
const byStyle = (table) => Object.fromEntries(STYLES.map((style) => [style, patternOf(table[style])]));

/** For each hour, the period that it lies in. */
function dayPeriods(locale) {
  const rules = DAY_PERIODS[locale] ?? DAY_PERIODS[locale.split('-')[0]] ?? DAY_PERIODS.no;
  const holds = ({ _from: from, _before: before }, time) => (from < before ? time >= from && time < before : time >= from || time < before);
  const hours = Array.from({ length: 24 }, (_, hour) => `${hour}:00`.padStart(5, '0'));
  return { hasNoon: 'noon' in rules, byHour: hours.map((time) => Object.keys(rules).find((name) => holds(rules[name], time))) };
}

function patterns(calendar) {
  const { availableFormats, appendItems, intervalFormats } = calendar.dateTimeFormats;
  const isUseful = (skeleton) => !/[-QwW]/.test(skeleton);
  return {
    date: byStyle(calendar.dateFormats),
    time: byStyle(calendar.timeFormats),
    glue: byStyle(calendar.dateTimeFormats),
    atTime: byStyle(calendar['dateTimeFormats-atTime']?.standard ?? calendar.dateTimeFormats),
    append: appendItems,
    intervalFallback: intervalFormats.intervalFormatFallback,
    ...prefixed('skeleton/', mapValues(filterKeys(availableFormats, isUseful), patternOf)),
    ...prefixed('interval/', mapValues(filterKeys(intervalFormats, (key) => isUseful(key) && key !== 'intervalFormatFallback'), (byField) => withPrefix(byField, ''))),
  };
}

/** In ICU's order, which settles ties. */
const prefixed = (prefix, object) => Object.fromEntries(Object.keys(object).sort().map((key) => [prefix + key, object[key]]));
const calendarOf = (locale, name) => localeFile(locale, `ca-${name}`).dates.calendars[name];

export function gregory(locale) {
  const calendar = calendarOf(locale, 'gregorian');
  const data = { ...patterns(calendar), dayPeriodRules: dayPeriods(locale) };
  for (const [width, eras] of Object.entries({ abbreviated: 'eraAbbr', wide: 'eraNames', narrow: 'eraNarrow' })) {
    data[`eras/${width}`] = [calendar.eras[eras][0], calendar.eras[eras][1]];
    data[`dayPeriods/${width}`] = mapValues(withPrefix(calendar.dayPeriods.format[width], ''), (name) => name.replaceAll('\u202f', ' '));
  }
  for (const kind of ['months', 'days']) {
    for (const context of ['format', 'stand-alone']) {
      for (const [width, names] of Object.entries(calendar[kind][context])) data[`${kind}/${context}/${width}`] = Object.values(withPrefix(names, ''));
    }
  }
  return data;
}

// CLDR's JSON for the other calendars is not on npm, so they come from its XML.

const calendarXml = (locale, type) => new RegExp(`<calendar type="${type}">[^]*?</calendar>`).exec(readText(`main/${locale}.xml`))[0];
const findIn = (xml, pattern) => [...xml.matchAll(pattern)].map((match) => match.slice(1)).filter((found) => found.at(-1) !== '↑↑↑');

/** Puts the patterns that the XML has in place of those in `data`. */
function withXmlPatterns(data, xml) {
  const styles = (element) => Object.fromEntries(findIn(xml, new RegExp(`<${element}Length type="(\\w+)">\\s*<${element}>\\s*<pattern>(.*?)<`, 'g')));
  const skeletons = Object.fromEntries(findIn(xml, /<dateFormatItem id="([^"QwW]+)">(.*?)</g));
  const intervals = findIn(xml, /<intervalFormatItem id="(\w+)">([^]*?)<\/intervalFormatItem/g).map(([skeleton, item]) => [
    `interval/${skeleton}`,
    { ...data[`interval/${skeleton}`], ...Object.fromEntries(findIn(item, /<greatestDifference id="(\w)">(.*?)</g)) },
  ]);
  const own = { date: styles('dateFormat'), time: styles('timeFormat') };
  return { ...data, ...mapValues(own, (table, key) => ({ ...data[key], ...table })), ...prefixed('skeleton/', skeletons), ...Object.fromEntries(intervals) };
}

/** Thai counts years in the Buddhist era. As for any other calendar, names that it leaves out are the Gregorian ones. */
export function thaiBuddhist() {
  const xml = calendarXml('th', 'buddhist');
  const era = (element) => findIn(xml, new RegExp(`<${element}>\\s*<era type="0">(.*?)<`, 'g'))[0];
  const eras = { 'eras/wide': era('eraNames'), 'eras/abbreviated': era('eraAbbr'), 'eras/narrow': era('eraNarrow') ?? era('eraAbbr') };
  return { ...withXmlPatterns(patterns(calendarOf('th', 'generic')), xml), ...eras };
}

export const iso8601 = () => withXmlPatterns({}, calendarXml('root', 'iso8601'));

export function fields(locale) {
  const wanted = filterKeys(localeFile(locale, 'dateFields').dates.fields, (name) => !/^(sun|mon|tue|wed|thu|fri|sat)\b|Of/.test(name));
  return mapValues(wanted, (field) => ({
    name: field.displayName,
    ...withPrefix(field, 'relative-type-'),
    ...mapValues(withPrefix(field, 'relativeTime-type-'), (forms) => withPrefix(forms, 'relativeTimePattern-count-')),
  }));
}

/** "generic|standard|daylight", long and then short. */
function zoneNameList(entry) {
  const names = ['long', 'short'].flatMap((width) => ['generic', 'standard', 'daylight'].map((kind) => entry[width]?.[kind] ?? ''));
  return names.join('|').replaceAll('∅∅∅', '').replace(/\|+$/, '');
}

const zoneNamesOf = (locale) => localeFile(locale, 'timeZoneNames').dates.timeZoneNames;
const zonesIn = (names) => zoneLeaves(names.zone, (node) => node._type === 'zone');

export function zoneNames(locale) {
  const all = zoneNamesOf(locale);
  const { hourFormat, gmtFormat, gmtZeroFormat, regionFormat, fallbackFormat } = all;
  const names = [...Object.entries(all.metazone ?? {}), ...zonesIn(all)].map(([name, entry]) => [name, zoneNameList(entry)]);
  return { hourFormat, gmtFormat, gmtZeroFormat, regionFormat, fallbackFormat, ...Object.fromEntries(names.filter(([, list]) => list)) };
}

export function cities(locale) {
  const differs = ([zone, { exemplarCity }]) => exemplarCity && exemplarCity !== zone.split('/').at(-1).replaceAll('_', ' ');
  return Object.fromEntries(zonesIn(zoneNamesOf(locale)).filter(differs).map(([zone, entry]) => [zone, entry.exemplarCity]));
}

/** What no locale changes: the name that ICU prefers for each zone, its country, and its metazones through time. */
export function zoneFacts() {
  const { metazoneInfo, metazones } = supplemental('metaZones').metaZones;
  const { primaryZones } = supplemental('primaryZones');
  const known = Object.entries(readJson('bcp47/timezone.json').keyword.u.tz).filter(([, entry]) => entry._alias && !entry._deprecated);
  const preferred = {};
  const regions = {};
  for (const [key, entry] of known) {
    const [first, ...others] = entry._alias.split(' ');
    for (const other of others) preferred[other] = first;
    if (!/^Etc|^[A-Z0-9]+$/.test(first)) (regions[entry._region ?? key.slice(0, 2).toUpperCase()] ??= []).push(first);
  }
  const time = (text) => Date.parse(`${text.replace(' ', 'T')}Z`) / 1000;
  const span = ({ usesMetazone: { _mzone, _from, _to } }) => (_from || _to ? [_mzone, _from ? time(_from) : 0, ...(_to ? [time(_to)] : [])] : [_mzone]);
  const reference = {};
  for (const { mapZone } of metazones) (reference[mapZone._other] ??= {})[mapZone._territory] = mapZone._type;
  return {
    'zone-aliases': preferred,
    metazones: Object.fromEntries(zoneLeaves(metazoneInfo.timezone, Array.isArray).map(([zone, spans]) => [zone, spans.map(span)])),
    'zone-places': { regions, primaryZones, reference },
  };
}
