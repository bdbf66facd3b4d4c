// A locale's numbers, plurals, currencies and units.
import { filterKeys, localeFile, mapValues, supplemental, withPrefix } from './cldr.mjs';

/** The units that ECMA-402 sanctions. */
export const UNITS = `acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram hectare hour inch
  kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian milliliter millimeter millisecond
  minute month nanosecond ounce percent petabyte pound second stone terabit terabyte week yard year`.split(/\s+/);

const RULES = { cardinal: supplemental('plurals')['plurals-type-cardinal'], ordinal: supplemental('ordinals')['plurals-type-ordinal'] };
const RANGES = supplemental('pluralRanges').plurals;

/** `i % 10 != 2..4,7` becomes ['i', 10, false, [[2, 4], [7, 7]]]. */
function relation(text) {
  const [, operand, modulus, operator, list] = /^(\w)(?: % (\d+))? (!?=) (.+)$/.exec(text);
  const ranges = list.split(',').map((range) => range.split('..').map(Number));
  return [operand === 'c' ? 'e' : operand, Number(modulus ?? 0), operator === '=', ranges.map((ends) => [ends[0], ends.at(-1)])];
}

function pluralRules(table, locale) {
  const rules = filterKeys(withPrefix(table[locale] ?? table[locale.split('-')[0]], 'pluralRule-count-'), (name) => name !== 'other');
  return Object.entries(rules).map(([name, rule]) => [name, rule.split('@')[0].trim().split(' or ').map((all) => all.split(' and ').map(relation))]);
}

/** Forms that are the same as `other` need no place. */
const pluralForms = (forms) => filterKeys(forms, (count, form) => count === 'other' || form !== forms.other);

/** By power of ten, then by plural category. */
function compactPatterns(table) {
  const byPower = {};
  for (const [key, pattern] of Object.entries(withPrefix(table, ''))) {
    const [number, , count] = key.split('-');
    (byPower[number.length - 1] ??= {})[count] = pattern;
  }
  return mapValues(byPower, pluralForms);
}

export function numbers(locale) {
  const all = localeFile(locale, 'numbers').numbers;
  const data = {
    system: all.defaultNumberingSystem,
    minimumGrouping: Number(all.minimumGroupingDigits),
    cardinal: pluralRules(RULES.cardinal, locale),
    ordinal: pluralRules(RULES.ordinal, locale),
    pluralRanges: withPrefix(RANGES[locale.split('-')[0]], 'pluralRange-start-'),
  };
  for (const [system, symbols] of Object.entries(withPrefix(all, 'symbols-numberSystem-'))) {
    const [decimal, percent, currency, misc] = ['decimalFormats', 'percentFormats', 'currencyFormats', 'miscPatterns'].map(
      (name) => all[`${name}-numberSystem-${system}`],
    );
    const own = {
      symbols: filterKeys(withPrefix(symbols, ''), (name) => !/list|perMille|superscripting/.test(name)),
      decimal: decimal.standard,
      percent: percent.standard,
      currency: currency.standard,
      accounting: currency.accounting,
      currencyName: pluralForms(withPrefix(currency, 'unitPattern-count-')),
      range: misc.range,
      short: compactPatterns(decimal.short?.decimalFormat),
      long: compactPatterns(decimal.long?.decimalFormat),
      shortCurrency: compactPatterns(currency.short?.standard),
    };
    for (const [name, value] of Object.entries(own)) if (Object.keys(value ?? {}).length) data[`${system}/${name}`] = value;
  }
  return data;
}

const currenciesOf = (locale) => localeFile(locale, 'currencies').numbers.currencies;

export function currencySymbols(locale) {
  const all = mapValues(currenciesOf(locale), ({ symbol, 'symbol-alt-narrow': narrowSymbol, pattern, decimal, group }, code) => ({
    symbol: symbol === code ? undefined : symbol,
    narrowSymbol,
    pattern,
    decimal,
    group,
  }));
  return filterKeys(all, (code, entry) => Object.values(entry).some(Boolean));
}

export function currencyNames(locale) {
  const named = filterKeys(currenciesOf(locale), (code, entry) => entry.displayName);
  return mapValues(named, (entry) => {
    const forms = filterKeys(pluralForms(withPrefix(entry, 'displayName-count-')), (count, form) => count !== 'other' || form !== entry.displayName);
    return Object.keys(forms).length ? [entry.displayName, forms] : entry.displayName;
  });
}

export function units(locale) {
  const all = localeFile(locale, 'units').units;
  const data = { timeSeparators: all['durationUnit-type-hms'].durationUnitPattern.split(/[hms]+/).slice(1, 3) };
  for (const width of ['long', 'short', 'narrow']) {
    data[`${width}/per`] = all[width].per.compoundUnitPattern;
    for (const [key, entry] of Object.entries(all[width])) {
      const unit = key.slice(key.indexOf('-') + 1);
      if (!unit.split('-per-').every((part) => UNITS.includes(part))) continue;
      data[`${width}/${unit}`] = { ...pluralForms(withPrefix(entry, 'unitPattern-count-')), per: entry.perUnitPattern };
    }
  }
  return data;
}
