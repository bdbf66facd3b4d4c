// Writes a time by a pattern such as "MMM d, y".

const { piecesOf } = require('intl/date-patterns');

const BUDDHIST_YEARS = 543;
const DAYS_FROM_MARCH_OF_YEAR_0 = 719468;
const DAY_MS = 86400000;

/** What the zone's clocks show. Date cannot do this, since a local time may lie beyond its range. */
function wallTime(zone, time) {
  const seconds = Math.floor(time / 1000);
  const local = time + zone.offsetAt(seconds) * 1000;
  const days = Math.floor(local / DAY_MS);
  const ms = local - days * DAY_MS;
  const cycles = Math.floor((days + DAYS_FROM_MARCH_OF_YEAR_0) / 146097);
  const inCycle = days + DAYS_FROM_MARCH_OF_YEAR_0 - cycles * 146097;
  const years = ((inCycle - ((inCycle / 1460) | 0) + ((inCycle / 36524) | 0) - ((inCycle / 146096) | 0)) / 365) | 0;
  const sinceMarch = inCycle - (365 * years + (years >> 2) - ((years / 100) | 0));
  const months = ((5 * sinceMarch + 2) / 153) | 0;
  return {
    seconds,
    year: cycles * 400 + years + (months >= 10 ? 1 : 0),
    month: (months + 2) % 12,
    day: sinceMarch - (((153 * months + 2) / 5) | 0) + 1,
    weekday: (((days + 4) % 7) + 7) % 7,
    hour: (ms / 3600000) | 0,
    minute: ((ms / 60000) | 0) % 60,
    second: ((ms / 1000) | 0) % 60,
    millisecond: ms % 1000,
  };
}

const widthOf = (run) => ({ 4: 'wide', 5: 'narrow', 6: 'short' })[run.length] ?? 'abbreviated';

/** "in the morning". It is noon only if all that the pattern shows of the time says so. */
function flexiblePeriod({ dayPeriodRules: rules }, names, pattern) {
  const [hasMinutes, hasSeconds] = ['m', 's'].map((letter) => piecesOf(pattern).some((piece) => piece[0] === letter));
  return ({ hour, minute, second }) => {
    const isNoon = rules.hasNoon && hour === 12 && !(hasMinutes && minute) && !(hasSeconds && second);
    return (isNoon ? names.noon : undefined) ?? names[rules.byHour[hour]] ?? names[hour < 12 ? 'am' : 'pm'];
  };
}

/** The type of a field's part, and a function that writes it. */
function fieldWriter(run, pattern, { locale, calendar, isBuddhist, zone, write }) {
  const { length } = run;
  const number = (read) => (time) => write(`${read(time)}`.padStart(length, '0'));
  const named = (key, read) => {
    const names = calendar[`${key}/${widthOf(run)}`];
    return (time) => names[read(time)];
  };
  const yearOf = ({ year }) => (isBuddhist ? year + BUDDHIST_YEARS : year > 0 ? year : 1 - year);
  switch (run[0]) {
    case 'G':
      return ['era', named('eras', ({ year }) => (year > 0 && !isBuddhist ? 1 : 0))];
    case 'y':
    case 'Y':
      return ['year', number(length === 2 ? (time) => yearOf(time) % 100 : yearOf)];
    case 'M':
    case 'L':
      return ['month', length < 3 ? number((time) => time.month + 1) : named(run[0] === 'M' ? 'months/format' : 'months/stand-alone', (time) => time.month)];
    case 'E':
    case 'c':
      return ['weekday', named(run[0] === 'E' ? 'days/format' : 'days/stand-alone', (time) => time.weekday)];
    case 'd':
      return ['day', number((time) => time.day)];
    case 'a':
      return ['dayPeriod', named('dayPeriods', (time) => (time.hour < 12 ? 'am' : 'pm'))];
    case 'B':
      return ['dayPeriod', flexiblePeriod(calendar, calendar[`dayPeriods/${widthOf(run)}`], pattern)];
    case 'h':
      return ['hour', number((time) => time.hour % 12 || 12)];
    case 'K':
      return ['hour', number((time) => time.hour % 12)];
    case 'H':
      return ['hour', number((time) => time.hour)];
    case 'k':
      return ['hour', number((time) => time.hour || 24)];
    case 'm':
      return ['minute', number((time) => time.minute)];
    case 's':
      return ['second', number((time) => time.second)];
    case 'S':
      return ['fractionalSecond', number((time) => Math.floor(time.millisecond / 10 ** (3 - length)))];
    default:
      return ['timeZoneName', (time) => require('intl/zone-names').zoneName(locale, zone, time.seconds, run, write)];
  }
}

/** A list of { type, value } for literals and { type, writer } for fields. Node writes a plain space for a narrow one. */
function compile(pattern, setting) {
  return piecesOf(pattern).map((piece) => {
    if (!/^[A-Za-z]/.test(piece)) return { type: 'literal', value: piece === "''" ? "'" : piece.replaceAll("'", '').replaceAll('\u202f', ' ') };
    const [type, writer] = fieldWriter(piece, pattern, setting);
    return { type, writer };
  });
}

const partsFor = (compiled, wall) => compiled.map(({ type, value, writer }) => ({ type, value: value ?? writer(wall) }));

module.exports = { wallTime, compile, partsFor };
