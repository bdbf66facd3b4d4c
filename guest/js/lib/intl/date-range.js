// Ranges of times, such as "Jan 5 – 9, 2024", as ICU's DateIntervalFormat writes them.

const { fill, tidyParts } = require('intl/data');
const { compile, partsFor, wallTime } = require('intl/date-fields');
const { withHourLetter } = require('intl/date-format');
const { bestPattern, FIELD_OF, piecesOf, skeletonOf } = require('intl/date-patterns');

/** What two times may differ in, from the largest. */
const DIFFERENCES = {
  G: (time) => time.year > 0,
  y: (time) => time.year,
  M: (time) => time.month,
  d: (time) => time.day,
  a: (time) => time.hour < 12,
  h: (time) => time.hour,
  m: (time) => time.minute,
  s: (time) => time.second,
  S: (time) => time.millisecond,
};

const runsOf = (pattern) => piecesOf(pattern).filter((piece) => piece[0] in FIELD_OF);
const widthsOf = (skeleton) => Object.fromEntries(runsOf(skeleton).map((run) => [run[0], run.length]));

/** Whether the skeleton has a field as small as `letter`'s. A weekday counts as a day, and a zone as nothing. */
const shows = (skeleton, letter) => runsOf(skeleton.replace(/[Ec]/g, 'd').replace(/[zOv]/g, '')).some((run) => FIELD_OF[run[0]] >= FIELD_OF[letter]);

/** The locale's skeleton for ranges that has the same fields, in the closest widths. */
function closestSkeleton(calendar, skeleton) {
  const wanted = widthsOf(skeleton.replace(/z/g, 'v').replace(/k/g, 'H').replace(/K/g, 'h'));
  const letters = Object.keys(wanted);
  let [best, least] = [undefined, Infinity];
  for (const key in calendar) {
    if (!key.startsWith('interval/') || !calendar[key]) continue;
    const candidate = key.slice('interval/'.length);
    const widths = widthsOf(candidate);
    if (Object.keys(widths).length !== letters.length || !letters.every((letter) => widths[letter])) continue;
    const gap = (letter) => (letter === 'M' && wanted.M > 2 !== widths.M > 2 ? 0x100 : Math.abs(wanted[letter] - widths[letter]));
    const distance = letters.reduce((sum, letter) => sum + gap(letter), 0);
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best;
}

function widened(pattern, skeleton, found) {
  const [wanted, has] = [skeleton, found].map(widthsOf);
  const widen = (piece) => {
    const letter = piece[0] === 'L' ? 'M' : piece[0];
    if (letter === 'v' && wanted.z) return 'z'.repeat(piece.length);
    return piece.length === has[letter] && wanted[letter] > has[letter] ? piece[0].repeat(wanted[letter]) : piece;
  };
  return piecesOf(pattern).map(widen).join('');
}

/** The locale's pattern for a range that differs first in `letter`. A field that the skeleton lacks may be added. */
function listedPattern(calendar, skeleton, letter) {
  let found = closestSkeleton(calendar, skeleton);
  if (!found) return undefined;
  const patternIn = (name) => {
    const byField = calendar[`interval/${name}`] ?? {};
    const hours = byField.h ?? byField.H;
    return letter === 'a' ? (byField.a ?? byField.B ?? hours) : letter === 'h' ? hours : byField[letter];
  };
  if (patternIn(found)) return widened(patternIn(found), skeleton, found);
  if (!shows(found, letter)) return undefined;
  const isExact = skeleton === found;
  if ('yG'.includes(letter) && found === 'd') [skeleton, found] = [`M${skeleton}`, 'Md'];
  const longer = patternIn(letter + found) || !isExact ? letter + found : closestSkeleton(calendar, letter + found);
  return patternIn(longer) && widened(patternIn(longer), skeleton, longer);
}

/** The skeleton's date and time, each whole and then as ranges are listed: without the widths that make no difference. */
function splitSkeleton(skeleton) {
  const runs = runsOf(skeleton);
  const [date, time] = [true, false].map((isDate) => runs.filter((run) => FIELD_OF[run[0]] < FIELD_OF.a === isDate).join(''));
  const listedDate = date.replace(/(?<!M)MM(?!M)/, 'M').replace(/(?<!E)E{2,3}(?!E)/, 'E').replace('dd', 'd');
  return { date, time, listedDate, listedTime: time.replace(/([hHkKmzv])\1+/g, '$1') };
}

const sourced = (source, parts) => parts.map((part) => ({ ...part, source }));

/** A field that comes a second time starts the end's half. Each half's own part runs over the fields that both have. */
function fromRangePattern(formatter, pattern, [start, end]) {
  const compiled = compile(withHourLetter(pattern, formatter.hourLetter), formatter);
  const types = compiled.map(({ type }) => (type === 'literal' ? undefined : type));
  const middle = types.findIndex((type, i) => type && types.indexOf(type) < i);
  if (middle < 0) return sourced('shared', partsFor(compiled, start));
  const isRepeated = (type) => type && types.indexOf(type) < middle && types.lastIndexOf(type) >= middle;
  const half = (from, to, wall, source) => {
    const [first, last] = [types.slice(from, to).findIndex(isRepeated), types.slice(from, to).findLastIndex(isRepeated)];
    return partsFor(compiled.slice(from, to), wall).map((part, i) => ({ ...part, source: i >= first && i <= last ? source : 'shared' }));
  };
  return [...half(0, middle, start, 'startRange'), ...half(middle, types.length, end, 'endRange')];
}

const quoted = (text) => text.replace(/[^{}\d]+/g, (words) => `'${words}'`);

/** Both ends in full. */
const inFull = (calendar, pattern) => fill(quoted(calendar.intervalFallback), pattern, pattern);

/** Undefined if the two times look the same. */
function rangePattern(formatter, skeleton, letter) {
  const { calendar } = formatter;
  const { date, time, listedDate, listedTime } = splitSkeleton(skeleton);
  const best = (fields) => bestPattern(formatter, fields, true);
  const isSameDay = FIELD_OF[letter] >= FIELD_OF.a;
  if (time && !isSameDay) {
    const wanted = date ? [...'dMyG'].slice(0, 'dMyG'.indexOf(letter) + 1) : [...(letter === 'G' ? 'GyMd' : 'yMd')];
    return inFull(calendar, best(wanted.filter((field) => !skeleton.includes(field)).join('') + skeleton));
  }
  const listed = listedPattern(calendar, time ? listedTime : listedDate, letter);
  if (!listed && !shows(skeleton, letter)) return undefined;
  if (!time || !date) return listed ?? inFull(calendar, best(skeleton));
  return fill(calendar.glue.medium, listed ?? inFull(calendar, best(time)), best(date));
}

function rangeParts(formatter, start, end) {
  const walls = [start, end].map((time) => wallTime(formatter.zone, time));
  const letter = Object.keys(DIFFERENCES).find((key) => DIFFERENCES[key](walls[0]) !== DIFFERENCES[key](walls[1]));
  const skeleton = skeletonOf(formatter.pattern).replace(/a/g, '');
  const pattern = letter && rangePattern(formatter, skeleton, letter);
  return tidyParts(pattern ? fromRangePattern(formatter, pattern, walls) : sourced('shared', partsFor(formatter.compiled, walls[0])));
}

module.exports = { rangeParts };
