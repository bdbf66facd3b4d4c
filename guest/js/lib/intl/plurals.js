// CLDR's plural categories.

/** Rules look at no more than the last few digits, so a huge number is cut to one that a double holds exactly. */
const integerOf = (digits) => Number(digits.length > 15 ? `1${digits.slice(-14)}` : digits);

/** For a number as it is shown. `exponent` is the power of ten that a compact or scientific form stands for. */
function categoryOf(rules, { whole, fraction, special }, exponent = 0) {
  if (special || !rules.length) return 'other';
  if (exponent > 0) [whole, fraction] = [whole + fraction.slice(0, exponent).padEnd(exponent, '0'), fraction.slice(exponent)];
  if (exponent < 0) [whole, fraction] = ['0', whole.padStart(-exponent, '0') + fraction];
  const trimmed = fraction.replace(/0+$/, '');
  const i = integerOf(whole);
  const operands = { n: trimmed ? i + 0.5 : i, i, v: fraction.length, w: trimmed.length, f: integerOf(fraction), t: integerOf(trimmed), e: exponent };
  const holds = ([operand, modulus, isAmong, ranges]) => {
    const value = modulus ? operands[operand] % modulus : operands[operand];
    return isAmong === (Number.isInteger(value) && ranges.some(([low, high]) => value >= low && value <= high));
  };
  return rules.find(([, alternatives]) => alternatives.some((relations) => relations.every(holds)))?.[0] ?? 'other';
}

const categoryOfRange = (numbers, start, end) => numbers.pluralRanges[`${start}-end-${end}`] ?? 'other';

module.exports = { categoryOf, categoryOfRange };
