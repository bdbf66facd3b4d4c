// Time zones: { id, offsetAt(seconds), isDstAt(seconds) }, where `id` is the name that ICU prefers.

const { shared } = require('intl/data');

const native = binding('intl');

const OFFSET = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/;
const JAVA_NAMES = { __proto__: null, PST: 'America/Los_Angeles', CST: 'America/Chicago', IST: 'Asia/Calcutta', JST: 'Asia/Tokyo', AET: 'Australia/Sydney' };
const UTC = { id: 'UTC', offsetAt: () => 0, isDstAt: () => false };

function fromHandle(handle) {
  const name = native.zoneName(handle);
  if (name === 'UTC') return UTC;
  const id = shared('zone-aliases')[name] ?? name;
  if (id === 'Etc/UTC' || id === 'Etc/GMT') return UTC;
  const offsetAt = (seconds) => native.offset(handle, seconds);
  // IANA takes Ireland's winter to be the exception, and CLDR its summer.
  const isDstAt = id === 'Europe/Dublin' ? (seconds) => seconds > 6e7 && offsetAt(seconds) > 0 : (seconds) => native.isDst(handle, seconds);
  return { id, offsetAt, isDstAt };
}

const localZone = () => fromHandle(native.zone());

function zoneNamed(name) {
  const [, sign, hours, minutes = '00'] = OFFSET.exec(name) ?? [];
  if (sign) {
    const offset = (sign === '-' ? -60 : 60) * (hours * 60 + Number(minutes));
    return { ...UTC, id: `${offset < 0 ? '-' : '+'}${hours}:${minutes}`, offsetAt: () => offset };
  }
  // ICU also knows Java's three-letter names. These are the ones that mean what people expect.
  const handle = native.zone(name) ?? native.zone(JAVA_NAMES[name.toUpperCase()] ?? '');
  if (!handle) throw new RangeError(`Invalid time zone specified: ${name}`);
  return fromHandle(handle);
}

module.exports = { localZone, zoneNamed };
