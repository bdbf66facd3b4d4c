const { section, textOf } = require('intl/data');
const { listParts } = require('intl/list-format');
const { formatterFor } = require('intl/number-format');
const { Request, service, withoutUndefined } = require('intl/options');

const UNITS = ['years', 'months', 'weeks', 'days', 'hours', 'minutes', 'seconds', 'milliseconds', 'microseconds', 'nanoseconds'];
const [HOURS, SECONDS] = ['hours', 'seconds'].map((unit) => UNITS.indexOf(unit));
const WIDTHS = ['long', 'short', 'narrow'];

const isDigital = (style) => style === 'numeric' || style === '2-digit';

/** ECMA-402's GetDurationUnitOptions. */
function readUnit(request, index, baseStyle, before) {
  const unit = UNITS[index];
  const isOnClock = index >= HOURS && index <= SECONDS;
  const given = request.choice(unit, [...WIDTHS, ...(index >= HOURS ? ['numeric'] : []), ...(isOnClock ? ['2-digit'] : [])]);
  const usual = isDigital(before) || (baseStyle === 'digital' && index >= HOURS) ? 'numeric' : baseStyle === 'digital' ? 'short' : baseStyle;
  const style = given ?? usual;
  const isFraction = index > SECONDS && style === 'numeric';
  const display = request.choice(`${unit}Display`, ['auto', 'always'], !isFraction && (given || isDigital(style)) ? 'always' : 'auto');
  if (isDigital(before) && !isDigital(style)) throw new RangeError(`${unit} must be numeric, as the unit before it is`);
  if (isFraction && display === 'always') throw new RangeError(`${unit}Display cannot be always where ${unit} are a fraction`);
  return { [unit]: isDigital(before) && isOnClock ? '2-digit' : style, [`${unit}Display`]: display };
}

function readDuration(given) {
  const duration = typeof given === 'string' ? Temporal.Duration.from(given) : given;
  if (Object(duration) !== duration) throw new TypeError('A duration is an object such as { hours: 1, minutes: 30 }');
  const values = UNITS.map((unit) => duration[unit]);
  if (values.every((value) => value === undefined)) throw new TypeError(`A duration needs one of: ${UNITS.join(', ')}`);
  const numbers = values.map((value = 0) => +value);
  if (!numbers.every(Number.isInteger)) throw new RangeError('The fields of a duration must be whole numbers');
  if (numbers.some((n) => n < 0) && numbers.some((n) => n > 0)) throw new RangeError('The fields of a duration must have one sign');
  return numbers;
}

class DurationFormat {
  #locale;
  #resolved;
  #formatters = new Map();

  constructor(locales = undefined, options = undefined) {
    const request = new Request('DurationFormat', locales, options);
    const numberingSystem = request.numberingSystem();
    const style = request.choice('style', [...WIDTHS, 'digital'], 'short');
    const resolved = { locale: request.resolvedLocale, numberingSystem, style };
    for (const index of UNITS.keys()) Object.assign(resolved, readUnit(request, index, style, resolved[UNITS[index - 1]]));
    this.#locale = request.locale;
    this.#resolved = withoutUndefined({ ...resolved, fractionalDigits: request.integer('fractionalDigits', 0, 9) });
  }

  #numberParts(index, text, hasFraction) {
    const { numberingSystem, fractionalDigits, [UNITS[index]]: style } = this.#resolved;
    const unit = UNITS[index].slice(0, -1);
    if (!this.#formatters.has(unit)) {
      const look = isDigital(style) ? { useGrouping: false, minimumIntegerDigits: style === '2-digit' ? 2 : 1 } : { style: 'unit', unit, unitDisplay: style };
      const fraction = hasFraction && { minimumFractionDigits: fractionalDigits ?? 0, maximumFractionDigits: fractionalDigits ?? 9, roundingMode: 'trunc' };
      this.#formatters.set(unit, formatterFor(this.#locale, { numberingSystem, ...look, ...fraction }));
    }
    return this.#formatters.get(unit).parts(text).map((part) => ({ ...part, unit }));
  }

  /** The size of each unit that may be shown, as text. The last takes the smaller ones as its fraction. */
  #amounts(values) {
    const firstFraction = UNITS.findIndex((unit, index) => index > SECONDS && this.#resolved[unit] === 'numeric');
    const sizes = values.map((value) => BigInt(Math.abs(value)));
    if (firstFraction < 0) return sizes.map(String);
    const total = sizes.slice(firstFraction - 1).reduce((sum, size) => sum * 1000n + size);
    return [...sizes.slice(0, firstFraction - 1).map(String), `${total}e-${3 * (UNITS.length - firstFraction)}`];
  }

  #parts(duration) {
    const resolved = this.#resolved;
    const values = readDuration(duration);
    const amounts = this.#amounts(values);
    const isWanted = (index) => Number(amounts[index]) > 0 || resolved[`${UNITS[index]}Display`] === 'always';
    const items = [];
    let isOnClock = false;
    for (const [index, amount] of amounts.entries()) {
      if (!isWanted(index) && !(isOnClock && index < SECONDS && isWanted(SECONDS))) continue;
      const sign = !items.length && values.some((value) => value < 0) ? '-' : '';
      const parts = this.#numberParts(index, sign + amount, amount.includes('e'));
      if (isOnClock) items.at(-1).push({ type: 'literal', value: section('units', this.#locale).timeSeparators[index - HOURS - 1] }, ...parts);
      else items.push(parts);
      isOnClock = isDigital(resolved[UNITS[index]]);
    }
    return listParts(this.#locale, 'unit', resolved.style === 'digital' ? 'short' : resolved.style, items);
  }

  format(duration) {
    return textOf(this.#parts(duration));
  }

  formatToParts(duration) {
    return this.#parts(duration);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { DurationFormat: service(DurationFormat) };
