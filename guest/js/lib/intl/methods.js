// What localeCompare() and the toLocaleString() methods do.

const native = binding('intl');

const { getTime } = Date.prototype;

let collatorFor, numberFormatterFor, dateFormatterFor, usualCollator;

function compare(text, that, locales, options) {
  if (text === undefined || text === null) throw new TypeError('String.prototype.localeCompare called on null or undefined');
  collatorFor ??= require('intl/collator').collatorFor;
  const isUsual = locales === undefined && options === undefined;
  return native.compare(isUsual ? (usualCollator ??= collatorFor().handle) : collatorFor(locales, options).handle, text, that);
}

function formatNumber(number, locales, options) {
  numberFormatterFor ??= require('intl/number-format').formatterFor;
  return numberFormatterFor(locales, options).format(number);
}

function formatDate(date, locales, options, kind) {
  const time = getTime.call(date);
  dateFormatterFor ??= require('intl/date-format').formatterFor;
  return Number.isNaN(time) ? 'Invalid Date' : dateFormatterFor(locales, options, kind).format(time);
}

function formatItems(items, length, locales, options) {
  let text = '';
  for (let i = 0; i < length; i++) {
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
