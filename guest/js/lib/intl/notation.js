// Splits a number into the digits that are shown and a power of ten.

const { round, shift } = require('intl/decimal');

const NOTATIONS = ['standard', 'scientific', 'engineering', 'compact'];

/** The patterns for numbers of this power of ten, by plural category, or undefined if they are written in full. */
function compactForms(table, power) {
  while (power >= 3 && !table[power]) power--;
  return power >= 3 && table[power].other !== '0' ? { forms: table[power], exponent: power + 1 - /0+/.exec(table[power].other)[0].length } : undefined;
}

function exponentFor(notation, table, power) {
  if (notation === 'compact') return compactForms(table, power)?.exponent ?? 0;
  return notation === 'scientific' ? power : Math.floor(power / 3) * 3;
}

/** As round(), with `exponent`, and `forms` for a compact number. `table` has the compact patterns. */
function scale(decimal, options, table) {
  const { notation } = options;
  if (decimal.special) return decimal;
  if (notation === 'standard') return round(decimal, options);
  let exponent = exponentFor(notation, table, decimal.power);
  let rounded = round(shift(decimal, -exponent), options);
  const power = rounded.digits ? rounded.power + exponent : decimal.power;
  if (exponentFor(notation, table, power) !== exponent) {
    const carried = shift(rounded, exponent);
    exponent = exponentFor(notation, table, power);
    rounded = round(shift(carried, -exponent), options);
  }
  return { ...rounded, exponent, forms: notation === 'compact' ? compactForms(table, power)?.forms : undefined };
}

module.exports = { NOTATIONS, scale };
