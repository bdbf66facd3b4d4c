// From the fields that are wanted (a skeleton, such as yMMMd) to the locale's pattern for them (MMM d, y), by the
// matching of UTS #35 as ICU does it.

const { fill, section } = require('intl/data');

const [ERA, YEAR, MONTH, WEEKDAY, /* the day */ , PERIOD, HOUR, MINUTE, SECOND, FRACTION, ZONE] = Array(11).keys();
const FIELD_LETTERS = ['G', 'yYuUr', 'ML', 'Eec', 'd', 'abB', 'hKHk', 'm', 's', 'S', 'zOvVZ'];
const APPEND_KEYS = ['Era', 'Year', 'Month', 'Day-Of-Week', 'Day', '', 'Hour', 'Minute', 'Second', '', 'Timezone'];
const NAME_KEYS = ['era', 'year', 'month', 'weekday', 'day', 'dayperiod', 'hour', 'minute', 'second', '', 'zone'];
const DATE_FIELDS = (1 << PERIOD) - 1;
const [NUMERIC, STEP, MISSING] = [0x100, 0x10, 0x1000];

/** How far each letter is from the usual one of its field. */
const STEPS = { L: 1, e: 1, c: 2, b: 1, B: 3, K: 1, H: 10, k: 11, O: 1, v: 2 };
const PIECES = /'[^']*'|([A-Za-z])\1*|[^A-Za-z']+/g;

const FIELD_OF = Object.create(null);
FIELD_LETTERS.forEach((letters, field) => [...letters].forEach((letter) => (FIELD_OF[letter] = field)));

/** Runs of one letter, quoted text and other text. */
const piecesOf = (pattern) => pattern.match(PIECES) ?? [];

/** Numeric forms are positive and worded ones negative. Like forms have close values. */
function formOf(run) {
  const field = FIELD_OF[run[0]];
  const steps = (STEPS[run[0]] ?? 0) * STEP;
  const isWorded = field === ERA || field === PERIOD || field === ZONE || run[0] === 'E' || (run.length > 2 && (field === MONTH || field === WEEKDAY));
  return isWorded ? -NUMERIC - ({ 4: 4, 5: 1, 6: 2 }[run.length] ?? 3) - steps : NUMERIC + steps + run.length;
}

/** The run of letters for each field, and a mask of those that are there. */
function readSkeleton(text) {
  const runs = [];
  for (const piece of piecesOf(text)) if (piece[0] in FIELD_OF) runs[FIELD_OF[piece[0]]] = piece;
  if (runs[MINUTE] && runs[FRACTION]) runs[SECOND] ??= 's';
  if (runs[HOUR]) runs[PERIOD] = /[hK]/.test(runs[HOUR]) ? (runs[PERIOD] ?? 'a') : undefined;
  let mask = 0;
  runs.forEach((run, field) => (mask |= run ? 1 << field : 0));
  return { runs, mask };
}

const skeletonOf = (pattern) => piecesOf(pattern).filter((piece) => piece[0] in FIELD_OF).sort((a, b) => FIELD_OF[a[0]] - FIELD_OF[b[0]]).join('');

/** The patterns with no field beyond `mask`, in the order that settles ties. */
function candidatesIn(calendar, mask) {
  const foreign = new RegExp(`[${FIELD_LETTERS.filter((_, field) => !(mask & (1 << field))).join('')}]`);
  const found = new Map();
  const add = (skeleton, pattern, isListed) => {
    if (foreign.test(skeleton)) return;
    const entry = { ...readSkeleton(skeleton), pattern, isListed };
    const base = entry.runs.map((run) => (run && formOf(run) > 0 ? run[0] : run?.replace(/^(.)\1{0,2}$/, '$1$1$1'))).join('');
    if (entry.mask & ~mask || (!isListed && [...found.values()].some((other) => other.base === base))) return;
    found.set(entry.runs.join(''), { ...entry, base });
  };
  for (const letter of 'GyMEdaHmsSv') add(letter, letter, false);
  for (const style in calendar.date) for (const pattern of [calendar.date[style], calendar.time[style]]) add(pattern.replace(/'[^']*'/g, ' '), pattern, false);
  const listed = [];
  for (const key in calendar) if (key.startsWith('skeleton/') && calendar[key]) listed.push(key);
  for (const key of listed.sort()) add(key.slice('skeleton/'.length), calendar[key], true);
  return [...found.values()].sort((a, b) => a.base.charCodeAt(0) - b.base.charCodeAt(0));
}

class Matcher {
  constructor(locale, calendar, skeleton, point) {
    Object.assign(this, { locale, calendar, point }, readSkeleton(skeleton));
    this.candidates = candidatesIn(calendar, this.mask);
  }

  closest(mask) {
    let best = { distance: Infinity };
    for (const entry of this.candidates) {
      if (entry.mask & ~mask) continue;
      let distance = 0;
      this.runs.forEach((run, field) => {
        if (mask & (1 << field)) distance += entry.runs[field] ? Math.abs(formOf(run) - formOf(entry.runs[field])) : MISSING;
      });
      const missing = mask & ~entry.mask;
      if (distance < best.distance || (distance === best.distance && missing > best.missing)) best = { distance, missing, entry };
    }
    return best;
  }

  /** Gives one field of the entry's pattern the width that was asked for, unless the locale knows better. */
  adjustRun(run, entry, keepsHourWidth) {
    const field = FIELD_OF[run[0]];
    const wanted = this.runs[field];
    if (!wanted) return run;
    let length = wanted[0] === 'E' ? Math.max(wanted.length, 3) : wanted.length;
    const listed = entry.isListed ? entry.runs[field] : undefined;
    if (field === MINUTE || field === SECOND || (field === HOUR && keepsHourWidth)) length = run.length;
    else if (listed && (listed.length === length || formOf(listed) > 0 !== formOf(run) > 0)) length = run.length;
    return ([YEAR, MONTH, WEEKDAY, HOUR].includes(field) ? run[0] : wanted[0]).repeat(length);
  }

  adjust(entry, keepsHourWidth) {
    return piecesOf(entry.pattern).map((piece) => this.adjustRun(piece, entry, keepsHourWidth)).join('');
  }

  /** Where no pattern has all the fields, the rest are appended. */
  assemble(mask, keepsHourWidth) {
    if (!mask) return '';
    let { entry, missing } = this.closest(mask);
    let pattern = this.adjust(entry, keepsHourWidth);
    while (missing) {
      if (missing & (1 << FRACTION) && mask & ~missing & (1 << SECOND)) {
        pattern = piecesOf(pattern).map((piece) => (piece[0] === 's' ? piece + this.point + this.runs[FRACTION] : piece)).join('');
        missing &= ~(1 << FRACTION);
        continue;
      }
      ({ entry, missing } = this.closest(missing));
      const field = 31 - Math.clz32(entry.mask);
      const glue = this.calendar.append[APPEND_KEYS[field]] ?? '{0} ├{2}: {1}┤';
      const name = glue.includes('{2}') ? (section('fields', this.locale)[NAME_KEYS[field]]?.name ?? 'fraction') : '';
      pattern = fill(glue, pattern, this.adjust(entry, keepsHourWidth), `'${name}'`);
    }
    return pattern;
  }

  pattern(keepsHourWidth) {
    const whole = this.closest(this.mask);
    if (!whole.missing) return this.adjust(whole.entry, keepsHourWidth);
    const [date, time] = [this.mask & DATE_FIELDS, this.mask & ~DATE_FIELDS].map((mask) => this.assemble(mask, keepsHourWidth));
    if (!date || !time) return date || time;
    const month = this.runs[MONTH]?.length;
    return fill(this.calendar.atTime[month === 4 ? (this.runs[WEEKDAY] ? 'full' : 'long') : month === 3 ? 'medium' : 'short'], time, date);
  }
}

/** `point` is the decimal separator, for fractions of a second. */
function bestPattern({ locale, calendar, point }, skeleton, keepsHourWidth = false) {
  return new Matcher(locale, calendar, skeleton, point).pattern(keepsHourWidth);
}

module.exports = { bestPattern, piecesOf, skeletonOf, FIELD_OF };
