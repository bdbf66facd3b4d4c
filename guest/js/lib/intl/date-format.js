const { digitWriter, fill, forNumbers, regionOf, section, shared, textOf, tidyParts } = require('intl/data');
const { compile, partsFor, wallTime } = require('intl/date-fields');
const { bestPattern, piecesOf, skeletonOf } = require('intl/date-patterns');
const { keeping } = require('intl/keeping');
const { Request, service, withoutUndefined } = require('intl/options');
const { localZone, zoneNamed } = require('intl/zones');

const STYLES = ['full', 'long', 'medium', 'short'];
const HOUR_LETTERS = { h11: 'K', h12: 'h', h23: 'H', h24: 'k' };

const numeric = (letter) => ({ numeric: letter, '2-digit': letter.repeat(2) });
const worded = (letter, short) => ({ short: letter.repeat(short), long: letter.repeat(4), narrow: letter.repeat(5) });

/** Each option's values, as letters of a skeleton. j is the hour, in the cycle that is chosen. */
const COMPONENTS = {
  weekday: worded('E', 1),
  era: worded('G', 3),
  year: numeric('y'),
  month: { ...numeric('M'), ...worded('M', 3) },
  day: numeric('d'),
  dayPeriod: worded('B', 1),
  hour: numeric('j'),
  minute: numeric('m'),
  second: numeric('s'),
  fractionalSecondDigits: { 1: 'S', 2: 'SS', 3: 'SSS' },
  timeZoneName: { short: 'z', long: 'zzzz', shortOffset: 'O', longOffset: 'OOOO', shortGeneric: 'v', longGeneric: 'vvvv' },
};

function usualHourCycle(locale) {
  const { twelveHours } = shared('locales');
  const region = regionOf(locale);
  return (twelveHours[`${locale.split('-')[0]}-${region}`] ?? twelveHours[region]) === 'h' ? 'h12' : 'h23';
}

/** Another calendar has skeletons of its own, and takes what else it lacks from the Gregorian. */
function calendarData(name, locale) {
  const gregory = section('gregory', locale);
  if (name === 'gregory') return gregory;
  const data = {};
  for (const key in gregory) if (!/^(skeleton|interval)\//.test(key)) data[key] = gregory[key];
  return Object.assign(data, shared(name));
}

function readHourCycle(request) {
  const hour12 = request.flag('hour12');
  const given = request.choice('hourCycle', Object.keys(HOUR_LETTERS));
  if (hour12 !== undefined) return !hour12 ? 'h23' : regionOf(request.locale) === 'JP' ? 'h11' : 'h12';
  return request.supported('hour cycle', request.keyword('hc', given) ?? usualHourCycle(request.locale), Object.keys(HOUR_LETTERS));
}

/** `kind` is 'date', 'time' or 'all' for a toLocale method, and 'any' for DateTimeFormat. */
function readSkeleton(request, kind, hasStyle) {
  let skeleton = '';
  for (const [name, letters] of Object.entries(COMPONENTS)) {
    const value = name === 'fractionalSecondDigits' ? request.integer(name, 1, 3) : request.choice(name, Object.keys(letters));
    if (value !== undefined && hasStyle) throw new TypeError(`Can't set option ${name} when dateStyle or timeStyle is used`);
    skeleton += letters[value] ?? '';
  }
  if ((kind !== 'time' && /[EyMd]/.test(skeleton)) || (kind !== 'date' && /[BjmsS]/.test(skeleton))) return skeleton;
  return skeleton + { date: 'yMd', time: 'jms', all: 'yMdjms', any: 'yMd' }[kind];
}

const withHourLetter = (pattern, letter) => piecesOf(pattern).map((piece) => (/^[hHkK]/.test(piece) ? letter.repeat(piece.length) : piece)).join('');

function stylePattern(setting, dateStyle, timeStyle, letter) {
  const { date, time, atTime } = setting.calendar;
  if (!timeStyle) return date[dateStyle];
  const pattern = dateStyle ? fill(atTime[dateStyle], time[timeStyle], date[dateStyle]) : time[timeStyle];
  const skeleton = skeletonOf(pattern);
  return skeleton.includes(letter) ? pattern : bestPattern(setting, withHourLetter(skeleton.replace(/[abB]/g, ''), letter));
}

/** The options that would ask for just what the pattern has. */
function componentsOf(pattern) {
  const runs = skeletonOf(pattern).replace(/[hHkK]/g, 'j').replace(/L/g, 'M').replace(/c/g, 'E').replace(/(?<![EB])([EB])\1{1,2}(?!\1)/g, '$1');
  const present = piecesOf(runs.replace(/(?<!G)GG?(?!G)/, 'GGG'));
  const valueOf = (letters) => Object.keys(letters).find((value) => present.includes(letters[value]));
  const components = Object.fromEntries(Object.entries(COMPONENTS).map(([name, letters]) => [name, valueOf(letters)]));
  return { ...components, fractionalSecondDigits: Number(components.fractionalSecondDigits) || undefined };
}

function clip(value) {
  const time = value === undefined ? Date.now() : Math.trunc(+value);
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value');
  return time;
}

class DateFormatter {
  constructor(locales, options, kind) {
    const request = new Request('DateTimeFormat', locales, options);
    const { locale } = request;
    const calendars = /^th\b/.test(locale) ? ['buddhist', 'gregory', 'iso8601'] : ['gregory', 'iso8601'];
    const calendar = request.supported('calendar', request.keyword('ca', request.text('calendar')?.toLowerCase()) ?? calendars[0], calendars);
    const numberingSystem = request.numberingSystem();
    const hourCycle = readHourCycle(request);
    const timeZone = request.text('timeZone');
    this.locale = locale;
    this.isBuddhist = calendar === 'buddhist';
    this.calendar = calendarData(calendar, locale);
    this.zone = timeZone === undefined ? localZone() : zoneNamed(timeZone);
    this.write = digitWriter(numberingSystem);
    this.point = forNumbers(locale, numberingSystem, 'symbols').decimal;

    const [dateStyle, timeStyle] = ['dateStyle', 'timeStyle'].map((name) => request.choice(name, STYLES));
    if (kind === 'date' ? timeStyle : kind === 'time' && dateStyle) throw new TypeError(`Invalid option : ${kind === 'date' ? 'timeStyle' : 'dateStyle'}. Use toLocaleString()`);
    const skeleton = readSkeleton(request, kind, dateStyle ?? timeStyle);
    request.choice('formatMatcher', ['basic', 'best fit']);
    const letter = HOUR_LETTERS[hourCycle];
    const pattern = dateStyle || timeStyle ? stylePattern(this, dateStyle, timeStyle, letter) : bestPattern(this, skeleton.replaceAll('j', letter));
    this.hourLetter = letter;
    this.pattern = withHourLetter(pattern, letter);
    this.compiled = compile(this.pattern, this);
    this.chosen = { locale: request.resolvedLocale, calendar, numberingSystem, timeZone: this.zone.id || undefined, hourCycle, dateStyle, timeStyle };
  }

  format(time) {
    const { compiled } = this;
    const wall = wallTime(this.zone, time);
    let text = '';
    for (let i = 0; i < compiled.length; i++) text += compiled[i].value ?? compiled[i].writer(wall);
    return text;
  }

  resolved() {
    const { hourCycle, dateStyle, timeStyle, ...first } = this.chosen;
    const components = componentsOf(this.pattern);
    const hours = components.hour && { hourCycle, hour12: hourCycle === 'h11' || hourCycle === 'h12' };
    return withoutUndefined({ ...first, ...hours, ...(dateStyle || timeStyle ? { dateStyle, timeStyle } : components) });
  }
}

const formatterFor = keeping((locales, options, kind) => new DateFormatter(locales, options, kind));

const isTemporal = (value) => typeof value === 'object' && /^Temporal\./.test(value?.[Symbol.toStringTag]);

class DateTimeFormat {
  #formatter;
  #format;
  #given;

  constructor(locales = undefined, options = undefined) {
    this.#formatter = formatterFor(locales, options, 'any');
    this.#given = [this.#formatter.chosen.locale, { ...options }];
  }

  /** Temporal's own formatter works out what its values show, and comes back here with a time. */
  #forTemporal() {
    return new (require('packages/temporal').Intl.DateTimeFormat)(...this.#given);
  }

  get format() {
    return (this.#format ??= (date) => (isTemporal(date) ? this.#forTemporal().format(date) : this.#formatter.format(clip(date))));
  }

  formatToParts(date) {
    if (isTemporal(date)) return this.#forTemporal().formatToParts(date);
    return tidyParts(partsFor(this.#formatter.compiled, wallTime(this.#formatter.zone, clip(date))));
  }

  formatRange(start, end) {
    return textOf(this.formatRangeToParts(start, end));
  }

  formatRangeToParts(start, end) {
    if (start === undefined || end === undefined) throw new TypeError('A range needs a start and an end');
    if (isTemporal(start)) return this.#forTemporal().formatRangeToParts(start, end);
    return require('intl/date-range').rangeParts(this.#formatter, clip(start), clip(end));
  }

  resolvedOptions() {
    return this.#formatter.resolved();
  }
}

module.exports = { DateTimeFormat: service(DateTimeFormat, { isCallable: true }), formatterFor, usualHourCycle, withHourLetter };
