// The names of time zones, chosen as UTS #35 says.

const { fill, regionOf, section, shared } = require('intl/data');

const [GENERIC, STANDARD, DAYLIGHT, SHORT] = [0, 1, 2, 3];
const MONTH = 30.5 * 86400;

function offsetName(names, offset, isShort, write) {
  const size = Math.abs(offset);
  const [hours, minutes, seconds] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  const [, before, separator, after] = /^(.*?)H+(.*)mm(.*)$/.exec(names.hourFormat.split(';')[offset < 0 ? 1 : 0]);
  const pad = (number) => `${number}`.padStart(2, '0');
  const fields = [isShort ? hours : pad(hours), pad(minutes), pad(seconds)].slice(0, seconds ? 3 : minutes || !isShort ? 2 : 1);
  return fill(names.gmtFormat, before + write(fields.join(separator)) + (fields.length > 1 ? after : ''));
}

function metazoneOf(zone, seconds) {
  return zone.id === 'UTC' ? undefined : shared('metazones')[zone.id]?.find(([, from = 0, to = Infinity]) => seconds >= from && seconds < to)?.[0];
}

const nameIn = (names, key, index) => names[key === 'UTC' ? 'Etc/UTC' : key]?.split('|')[index] || undefined;
const specificName = (names, zone, metazone, index) => nameIn(names, zone.id, index) ?? nameIn(names, metazone, index);

const countryOf = (zone) => Object.entries(shared('zone-places').regions).find(([, zones]) => zones.includes(zone.id)) ?? [];

function placeName(locale, zone, country) {
  if (country) return section('regions', locale)[country] ?? country;
  return section('cities', locale)[zone.id] ?? zone.id.split('/').at(-1).replaceAll('_', ' ');
}

/** "Pacific Time", with the place added if the zone is not keeping the metazone's usual time. */
function metazoneName(locale, zone, seconds, width) {
  const names = section('zones', locale);
  const metazone = metazoneOf(zone, seconds);
  if (!metazone) return undefined;
  const generic = nameIn(names, metazone, width + GENERIC);
  const standard = specificName(names, zone, metazone, width + STANDARD);
  const hasDst = Array.from({ length: 13 }, (_, i) => zone.isDstAt(seconds + (i - 6) * MONTH)).includes(true);
  if (!hasDst && standard && standard !== generic) return standard;
  if (!generic) return undefined;
  const references = shared('zone-places').reference[metazone];
  const usual = require('intl/zones').zoneNamed(references[regionOf(locale)] ?? references['001']);
  const offset = zone.offsetAt(seconds);
  if (usual.offsetAt(seconds) === offset) return generic;
  const [country] = countryOf(zone);
  return fill(names.fallbackFormat, placeName(locale, zone, (references[country] ?? references['001']) === zone.id && country), generic);
}

function genericName(locale, zone, seconds, width) {
  const names = section('zones', locale);
  const name = nameIn(names, zone.id, width + GENERIC) ?? metazoneName(locale, zone, seconds, width);
  if (name) return name;
  const [country, zones] = countryOf(zone);
  const standsForCountry = zones?.length === 1 || shared('zone-places').primaryZones[country] === zone.id;
  return country && fill(names.regionFormat, placeName(locale, zone, standsForCountry && country));
}

/** `field` is a pattern's: z, zzzz, v, vvvv, O or OOOO. `write` turns digits into the numbering system's. */
function zoneName(locale, zone, seconds, field, write) {
  const names = section('zones', locale);
  const width = field.length < 4 ? SHORT : 0;
  let name;
  if (field[0] === 'z') name = specificName(names, zone, metazoneOf(zone, seconds), width + (zone.isDstAt(seconds) ? DAYLIGHT : STANDARD));
  if (field[0] === 'v') name = genericName(locale, zone, seconds, width);
  return name ?? offsetName(names, zone.offsetAt(seconds), width === SHORT, write);
}

/** What Date's toString() shows: the English name that the zone has today, for standard or daylight time. */
function presentName(zone, seconds) {
  const names = section('zones', 'en');
  const name = specificName(names, zone, metazoneOf(zone, Date.now() / 1000), zone.isDstAt(seconds) ? DAYLIGHT : STANDARD);
  return name ?? offsetName(names, zone.offsetAt(seconds), false, (text) => text);
}

module.exports = { zoneName, presentName };
