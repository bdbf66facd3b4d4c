// Exact decimals, and the options that say how to round them.
//
// A decimal is { isNegative, digits, power }: `digits` has no zero at either end, and `power` is that of its first
// digit. Zero has no digits. NaN and the infinities have `special` in place of both.

const MODES = ['ceil', 'floor', 'expand', 'trunc', 'halfCeil', 'halfFloor', 'halfExpand', 'halfTrunc', 'halfEven'];
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const WRITTEN = /^\s*([+-]?)(\d*)\.?(\d*)(?:e([+-]?\d+))?\s*$/i;

/** `power` is that of the first character of `text`. */
function fromDigits(isNegative, text, power) {
  let start = 0;
  let end = text.length;
  while (start < end && text[start] === '0') start++;
  while (end > start && text[end - 1] === '0') end--;
  return { isNegative, digits: text.slice(start, end), power: start === end ? 0 : power - start };
}

function fromText(text) {
  const [, sign, whole, fraction, exponent] = WRITTEN.exec(text);
  return fromDigits(sign === '-', whole + fraction, whole.length - 1 + Number(exponent ?? 0));
}

function fromNumber(number) {
  const isNegative = number < 0 || Object.is(number, -0);
  if (!Number.isFinite(number)) return { isNegative, special: Number.isNaN(number) ? 'nan' : 'infinity' };
  const text = `${Math.abs(number)}`;
  if (text.includes('e')) return fromText(`${number}`);
  const point = text.indexOf('.');
  return point < 0 ? fromDigits(isNegative, text, text.length - 1) : fromDigits(isNegative, text.slice(0, point) + text.slice(point + 1), point - 1);
}

/** A BigInt or a string keeps all of its digits. */
function toDecimal(value) {
  if (typeof value === 'number') return fromNumber(value);
  const primitive = Object(value) === value ? value.valueOf() : value;
  if (typeof primitive === 'bigint') return fromText(`${primitive}`);
  const number = +value;
  return typeof primitive === 'string' && Number.isFinite(number) && number !== 0 && WRITTEN.test(primitive) ? fromText(primitive) : fromNumber(number);
}

const shift = (decimal, places) => (decimal.digits && places ? { ...decimal, power: decimal.power + places } : decimal);

/** `half` is below, at or above 0 as what is dropped is below, at or above a half. */
function roundsAway(mode, isNegative, half, isOdd) {
  if (mode.startsWith('half') && half !== 0) return half > 0;
  if (mode === 'halfEven') return isOdd;
  return mode === 'halfExpand' || mode === 'expand' || (isNegative ? /floor/i : /ceil/i).test(mode);
}

/** To a multiple of ten to the power `place`. */
function roundAt(decimal, place, mode) {
  const { isNegative, digits, power } = decimal;
  const count = power - place + 1;
  if (count >= digits.length || !digits) return decimal;
  const kept = digits.slice(0, Math.max(count, 0));
  const half = count < 0 ? -1 : digits[count] - 5 || digits.length - count - 1;
  if (!roundsAway(mode, isNegative, half, kept.at(-1) % 2 === 1)) return fromDigits(isNegative, kept, power);
  let last = kept.length - 1;
  while (kept[last] === '9') last--;
  if (last < 0) return { isNegative, digits: '1', power: place + kept.length };
  return { isNegative, digits: kept.slice(0, last) + (Number(kept[last]) + 1), power };
}

function roundToIncrement({ isNegative, digits, power }, place, increment, mode) {
  const extra = digits.length - (power - place + 1);
  const scaled = BigInt(digits) * 10n ** BigInt(Math.max(-extra, 0));
  const step = BigInt(increment) * 10n ** BigInt(Math.max(extra, 0));
  const [steps, rest] = [scaled / step, scaled % step];
  const isAway = rest > 0n && roundsAway(mode, isNegative, Number(2n * rest - step), steps % 2n === 1n);
  const text = `${(steps + BigInt(isAway)) * BigInt(increment)}`;
  return fromDigits(isNegative, text, place + text.length - 1);
}

/** The rounded decimal, with the digits to show before and after its point. */
function round(decimal, options) {
  const { maximumFractionDigits: fractions, maximumSignificantDigits: significant, roundingPriority, roundingMode } = options;
  const significantPlace = decimal.power - significant + 1;
  const bySignificant =
    fractions === undefined || (significant !== undefined && significantPlace <= -fractions === (roundingPriority === 'morePrecision'));
  const { isNegative, digits, power } =
    options.roundingIncrement > 1
      ? roundToIncrement(decimal, -fractions, options.roundingIncrement, roundingMode)
      : roundAt(decimal, bySignificant ? significantPlace : -fractions, roundingMode);
  const whole = power < 0 || !digits ? '0' : digits.slice(0, power + 1).padEnd(power + 1, '0');
  let fraction = power < 0 ? '0'.repeat(-power - 1) + digits : digits.slice(power + 1);
  if (fraction || options.trailingZeroDisplay === 'auto') {
    fraction = fraction.padEnd(bySignificant ? options.minimumSignificantDigits - power - 1 : options.minimumFractionDigits, '0');
  }
  return { isNegative, digits, power, whole, fraction };
}

function fractionLimits(least, most, usualLeast, usualMost) {
  if (least > most) throw new RangeError('maximumFractionDigits value is out of range. It is less than minimumFractionDigits');
  return [least ?? Math.min(usualLeast, most ?? usualLeast), most ?? Math.max(usualMost, least ?? usualMost)];
}

/** ECMA-402's SetNumberFormatDigitOptions. */
function readDigitOptions(request, usualLeast, usualMost, isCompact) {
  const minimumIntegerDigits = request.integer('minimumIntegerDigits', 1, 21, 1);
  const givenFractions = ['minimumFractionDigits', 'maximumFractionDigits'].map((name) => request.integer(name, 0, 100));
  const leastSignificant = request.integer('minimumSignificantDigits', 1, 21);
  const mostSignificant = request.integer('maximumSignificantDigits', leastSignificant ?? 1, 21);
  const roundingIncrement = request.integer('roundingIncrement', 1, 5000, 1);
  if (!INCREMENTS.includes(roundingIncrement)) throw new RangeError(`roundingIncrement value is out of range. It may be: ${INCREMENTS.join(', ')}`);
  const roundingMode = request.choice('roundingMode', MODES, 'halfExpand');
  let roundingPriority = request.choice('roundingPriority', ['auto', 'morePrecision', 'lessPrecision'], 'auto');
  const trailingZeroDisplay = request.choice('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto');

  const hasSignificant = (leastSignificant ?? mostSignificant) !== undefined;
  let significant = hasSignificant || roundingPriority !== 'auto' ? [leastSignificant ?? 1, mostSignificant ?? 21] : [];
  let fractions = hasSignificant && roundingPriority === 'auto' ? [] : fractionLimits(...givenFractions, usualLeast, roundingIncrement > 1 ? usualLeast : usualMost);
  if (isCompact && !significant.length && (givenFractions[0] ?? givenFractions[1]) === undefined) {
    [fractions, significant, roundingPriority] = [[0, 0], [1, 2], 'morePrecision'];
  }
  if (roundingIncrement > 1 && significant.length) throw new TypeError('roundingIncrement needs fraction digits, not significant digits');
  if (roundingIncrement > 1 && fractions[0] !== fractions[1]) throw new RangeError('maximumFractionDigits value is out of range. roundingIncrement needs it equal to minimumFractionDigits');
  return {
    digits: {
      minimumIntegerDigits,
      minimumFractionDigits: fractions[0],
      maximumFractionDigits: fractions[1],
      minimumSignificantDigits: significant[0],
      maximumSignificantDigits: significant[1],
    },
    rounding: { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay },
  };
}

module.exports = { toDecimal, shift, round, readDigitOptions };
