// What localeCompare() and the toLocaleString() methods do. Scripts call them in loops, so formatters are kept.

const native = binding('intl');

const MOST_KEPT = 64;
const { getTime } = Date.prototype;
const PLAIN = Object.prototype;
const { getPrototypeOf } = Object;

/** A text that stands for the arguments, or undefined if they are more than plain data. */
function keyOf(locales, options) {
  if (locales !== undefined && typeof locales !== 'string' && !(Array.isArray(locales) && locales.every((tag) => typeof tag === 'string'))) return undefined;
  let key = `${typeof locales}${locales}`;
  if (options === undefined) return key;
  if (options === null || getPrototypeOf(options) !== PLAIN) return undefined;
  for (const name in options) {
    const value = options[name];
    const type = typeof value;
    if (type === 'object' || type === 'function' || type === 'symbol') return undefined;
    key += `\n${name} ${type} ${value}`;
  }
  return key;
}

function keeping(make) {
  const kept = new Map();
  return (locales, options, kind) => {
    let key = keyOf(locales, options);
    if (key === undefined) return make(locales, options, kind);
    if (kind) key += `\n${kind} ${native.tz()}`;
    let made = kept.get(key);
    if (!made) {
      if (kept.size === MOST_KEPT) kept.clear();
      kept.set(key, (made = make(locales, options, kind)));
    }
    return made;
  };
}

const collatorFor = keeping((locales, options) => require('intl/collator').makeCollator(locales, options).handle);
const numberFormatterFor = keeping((locales, options) => new (require('intl/number-format').NumberFormatter)(locales, options));
const dateFormatterFor = keeping((locales, options, kind) => new (require('intl/date-format').DateFormatter)(locales, options, kind));

let usualCollator;

function compare(text, that, locales, options) {
  if (text === undefined || text === null) throw new TypeError('String.prototype.localeCompare called on null or undefined');
  const isUsual = locales === undefined && options === undefined;
  return native.compare(isUsual ? (usualCollator ??= collatorFor()) : collatorFor(locales, options), text, that);
}

const formatNumber = (number, locales, options) => numberFormatterFor(locales, options).format(number);

function formatDate(date, locales, options, kind) {
  const time = getTime.call(date);
  return Number.isNaN(time) ? 'Invalid Date' : dateFormatterFor(locales, options, kind).format(time);
}

function formatItems(items, locales, options) {
  let text = '';
  for (let i = 0, length = Math.trunc(+items.length); i < length; i++) {
    const item = items[i];
    text += `${i ? ',' : ''}${item === undefined || item === null ? '' : item.toLocaleString(locales, options)}`;
  }
  return text;
}

let local;

/** For Date's toString(). */
function addZoneName(text, date) {
  const tz = native.tz();
  if (local?.tz !== tz) local = { tz, isUtc: native.zoneName(native.zone()) === 'UTC' };
  if (local.isUtc) return `${text} (Coordinated Universal Time)`;
  return `${text} (${require('intl/zone-names').presentName(require('intl/zones').localZone(), getTime.call(date) / 1000)})`;
}

module.exports = { compare, formatNumber, formatDate, formatItems, addZoneName };
