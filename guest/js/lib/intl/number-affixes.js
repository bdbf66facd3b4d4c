// What goes before and after the digits of a number. Affixes are [parts before, parts after].

const { fill, section, shared, forNumbers } = require('intl/data');

const SPACE_AROUND = /^([\s\u200e\u200f\u061c]*)(.*?)([\s\u200e\u200f\u061c]*)$/s;
const NUMBER_PATTERN = /^((?:'[^']*'|[^#0])*)([#0,.]*)(.*)$/s;
const NEEDS_NO_SPACE = /[\p{S}\p{Z}]/u;

/** Spaces and direction marks at either end are literals. */
function trimmedParts(type, text) {
  const [, before, value, after] = SPACE_AROUND.exec(text);
  return [{ type: 'literal', value: before }, { type, value }, { type: 'literal', value: after }].filter((part) => part.value);
}

function affixParts(affix, { symbols, sign, currency, textType, percentType }) {
  return affix.split(/([-%¤])/).flatMap((piece) => {
    if (piece === '-') return sign.flatMap((name) => trimmedParts(name, symbols[name] ?? '~'));
    if (piece === '%') return trimmedParts(percentType, symbols.percentSign);
    return piece === '¤' ? trimmedParts('currency', currency) : trimmedParts(textType, piece.replaceAll("'", ''));
  });
}

/**
 * `how` has the symbols, the currency's text, the types of the pattern's words and percent sign, and `sign`: the names
 * of the symbols that stand in the minus sign's place.
 */
function patternAffixes(pattern, how) {
  const [positive, negative] = pattern.split(';');
  const usesNegative = negative && (how.sign.includes('minusSign') || (how.sign.length && negative.includes('-')));
  const isParenthesized = usesNegative && !negative.includes('-') && how.sign.length > 1;
  const [, prefix, digits, suffix] = NUMBER_PATTERN.exec(usesNegative ? `${isParenthesized ? '-' : ''}${negative}` : `-${positive}`);
  const [before, after] = [prefix, suffix].map((affix) => affixParts(affix, isParenthesized ? { ...how, sign: how.sign.slice(0, 1) } : how));
  const space = { type: 'literal', value: '\xa0' };
  if (how.hasDigits && before.at(-1)?.type === 'currency' && !NEEDS_NO_SPACE.test(before.at(-1).value.at(-1))) before.push(space);
  if (how.hasDigits && after[0]?.type === 'currency' && !NEEDS_NO_SPACE.test(after[0].value[0])) after.unshift(space);
  return Object.assign([before, after], { hidesNumber: !digits });
}

/** For a pattern such as "{0} km". Some have no place for the number, as the word itself says "two". */
function wordAffixes(pattern, type) {
  return Object.assign([...pattern.split('{0}'), ''].slice(0, 2).map((text) => trimmedParts(type, text)), { hidesNumber: !pattern.includes('{0}') });
}

function unitPattern(locale, unit, width, category) {
  const units = section('units', locale);
  const pick = (forms) => forms[category] ?? forms.other;
  if (units[`${width}/${unit}`]) return pick(units[`${width}/${unit}`]);
  const [top, bottom] = unit.split('-per-').map((part) => units[`${width}/${part}`]);
  return fill(bottom.per ?? fill(units[`${width}/per`], '{0}', (bottom.one ?? bottom.other).replace('{0}', '').trim()), pick(top));
}

function currencyName(locale, code, category) {
  const entry = section('currency-names', locale)[code] ?? code;
  return typeof entry === 'string' ? entry : (entry[1][category] ?? entry[1].other ?? entry[0]);
}

/** The name of the unit or currency. */
function nameAffixes(locale, { style, unit = 'percent', unitDisplay = 'short', currency, numberingSystem }, category) {
  if (style !== 'currency') return wordAffixes(unitPattern(locale, unit, unitDisplay, category), 'unit');
  const forms = forNumbers(locale, numberingSystem, 'currencyName');
  return wordAffixes(fill(forms[category] ?? forms.other, '{0}', currencyName(locale, currency, category)), 'currency');
}

function isUnit(unit) {
  const parts = unit.split('-per-');
  return parts.length <= 2 && parts.every((part) => shared('unit-list').includes(part));
}

module.exports = { trimmedParts, patternAffixes, nameAffixes, isUnit };
