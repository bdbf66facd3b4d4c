const { digitWriter, forNumbers, section, shared, textOf, tidyParts } = require('intl/data');
const { readDigitOptions, shift, toDecimal } = require('intl/decimal');
const { NOTATIONS, scale } = require('intl/notation');
const { isUnit, nameAffixes, patternAffixes, trimmedParts } = require('intl/number-affixes');
const { keeping } = require('intl/keeping');
const { Request, service, withoutUndefined } = require('intl/options');

const NO_AFFIXES = [[], []];

function readStyle(request) {
  const style = request.choice('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal');
  const currency = request.text('currency');
  if (currency === undefined && style === 'currency') throw new TypeError('Currency code is required with currency style.');
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency)) throw new RangeError(`Invalid currency code : ${currency}`);
  const currencyDisplay = request.choice('currencyDisplay', ['code', 'symbol', 'narrowSymbol', 'name'], 'symbol');
  const currencySign = request.choice('currencySign', ['standard', 'accounting'], 'standard');
  const unit = request.text('unit');
  if (unit === undefined && style === 'unit') throw new TypeError('Unit is required with unit style.');
  if (unit !== undefined && !isUnit(unit)) {
    throw new RangeError(`Invalid unit argument for Intl.NumberFormat() '${unit}'. It may be one of these, or two joined by -per-: ${shared('unit-list').join(' ')}`);
  }
  const unitDisplay = request.choice('unitDisplay', ['short', 'narrow', 'long'], 'short');
  if (style === 'currency') return { style, currency: currency.toUpperCase(), currencyDisplay, currencySign };
  return style === 'unit' ? { style, unit, unitDisplay } : { style };
}

function readGrouping(request, usual) {
  const given = request.options.useGrouping;
  if (given === undefined || given === 'true' || given === 'false') return usual;
  return given === true ? 'always' : Boolean(given) && request.choice('useGrouping', ['min2', 'auto', 'always']);
}

function readNumberOptions(request) {
  const numberingSystem = request.numberingSystem();
  const style = readStyle(request);
  const notation = request.choice('notation', NOTATIONS, 'standard');
  const isCompact = notation === 'compact';
  const cents = style.currency && notation === 'standard' ? (shared('currency-digits')[style.currency] ?? 2) : undefined;
  const { digits, rounding } = readDigitOptions(request, cents ?? 0, cents ?? (style.style === 'percent' ? 0 : 3), isCompact);
  const compactDisplay = request.choice('compactDisplay', ['short', 'long'], 'short');
  return withoutUndefined({
    locale: request.resolvedLocale,
    numberingSystem,
    ...style,
    ...digits,
    useGrouping: readGrouping(request, isCompact ? 'min2' : 'auto'),
    notation,
    compactDisplay: isCompact ? compactDisplay : undefined,
    signDisplay: request.choice('signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative'], 'auto'),
    ...rounding,
  });
}

class NumberFormatter {
  #affixes = new Map();
  #plainAffixes = {};

  constructor(locales, options) {
    const request = new Request('NumberFormat', locales, options);
    const { locale } = request;
    const resolved = readNumberOptions(request);
    const { style, unit, currency, currencyDisplay, notation, useGrouping } = resolved;
    const look = (name) => forNumbers(locale, resolved.numberingSystem, name);
    const isCompact = notation === 'compact';
    const hasSymbol = style === 'currency' && currencyDisplay !== 'name';
    const hasPercent = !isCompact && (style === 'percent' || (unit === 'percent' && resolved.unitDisplay !== 'long'));
    const symbols = look('symbols');
    const money = currency ? (section('currencies', locale)[currency] ?? {}) : undefined;

    Object.assign(this, { locale, resolved, symbols, look });
    this.numbers = section('numbers', locale);
    this.hasName = style !== 'decimal' && !hasSymbol && !hasPercent;
    this.pattern = hasSymbol ? (money.pattern ?? look(resolved.currencySign === 'accounting' ? 'accounting' : 'currency')) : look(hasPercent ? 'percent' : 'decimal');
    this.compact = isCompact ? (look(hasSymbol ? 'shortCurrency' : resolved.compactDisplay) ?? look('short')) : undefined;
    this.currency = hasSymbol && currencyDisplay !== 'code' ? (money[currencyDisplay] ?? money.symbol ?? currency) : currency;
    this.point = money ? (money.decimal ?? symbols.currencyDecimal ?? symbols.decimal) : symbols.decimal;
    this.comma = money ? (money.group ?? symbols.currencyGroup ?? symbols.group) : symbols.group;
    this.write = digitWriter(resolved.numberingSystem);

    const groups = /[#0,]+/.exec(this.pattern)[0].split(',').slice(1);
    this.lastGroup = groups.at(-1)?.length ?? 3;
    this.otherGroups = groups.at(-2)?.length ?? this.lastGroup;
    this.leastGrouped = this.lastGroup + ({ auto: groups.length ? this.numbers.minimumGrouping : Infinity, min2: 2, always: 1 }[useGrouping] ?? Infinity);
  }

  /** Rounds the value. The result goes to the methods below. */
  shown(value) {
    const decimal = toDecimal(value);
    return scale(this.resolved.style === 'percent' ? shift(decimal, 2) : decimal, this.resolved, this.compact);
  }

  category(shown) {
    return require('intl/plurals').categoryOf(this.numbers.cardinal, shown, shown.exponent);
  }

  #sign({ isNegative, digits, special }) {
    const display = this.resolved.signDisplay;
    const isZero = !digits && special !== 'infinity';
    if (display === 'never' || (isZero && (display === 'exceptZero' || display === 'negative'))) return '';
    return isNegative ? 'minusSign' : display === 'always' || display === 'exceptZero' ? 'plusSign' : '';
  }

  #compactPattern(shown) {
    const { forms, whole, fraction, isNegative } = shown;
    const exact = whole === '1' && !fraction && !isNegative ? forms[1] : undefined;
    return exact ?? forms[require('intl/plurals').categoryOf(this.numbers.cardinal, shown)] ?? forms.other;
  }

  #kept(key, make) {
    return this.#affixes.get(key) ?? this.#affixes.set(key, make()).get(key);
  }

  /** The sign, the currency's symbol, the percent sign and a compact number's word. */
  innerAffixes(shown, isApproximate) {
    const sign = this.#sign(shown);
    const pattern = shown.forms ? this.#compactPattern(shown) : this.pattern;
    return this.#kept(`${sign}${isApproximate}${shown.special}${pattern}`, () =>
      patternAffixes(pattern, {
        symbols: this.symbols,
        sign: [isApproximate && 'approximatelySign', sign].filter(Boolean),
        currency: this.currency,
        textType: shown.forms ? 'compact' : 'literal',
        percentType: this.resolved.unit ? 'unit' : 'percentSign',
        hasDigits: !shown.special,
      }),
    );
  }

  outerAffixes(category) {
    return this.#kept(category, () => nameAffixes(this.locale, this.resolved, category));
  }

  #groups(whole) {
    const digits = whole.padStart(this.resolved.minimumIntegerDigits, '0');
    if (digits.length < this.leastGrouped) return [digits];
    const groups = [digits.slice(-this.lastGroup)];
    for (let end = digits.length - this.lastGroup; end > 0; end -= this.otherGroups) groups.push(digits.slice(Math.max(end - this.otherGroups, 0), end));
    return groups.reverse();
  }

  hasExponent(shown) {
    return shown.exponent !== undefined && !this.compact;
  }

  digitParts(shown) {
    const { symbols, write } = this;
    if (shown.special) return [{ type: shown.special, value: symbols[shown.special] }];
    const parts = this.#groups(shown.whole).flatMap((group) => [{ type: 'group', value: this.comma }, { type: 'integer', value: write(group) }]).slice(1);
    if (shown.fraction) parts.push({ type: 'decimal', value: this.point }, { type: 'fraction', value: write(shown.fraction) });
    if (!this.hasExponent(shown)) return parts;
    const sign = shown.exponent < 0 ? trimmedParts('exponentMinusSign', symbols.minusSign) : [];
    return [...parts, { type: 'exponentSeparator', value: symbols.exponential }, ...sign, { type: 'exponentInteger', value: write(`${Math.abs(shown.exponent)}`) }];
  }

  partsOf(shown, isApproximate) {
    const inner = this.innerAffixes(shown, isApproximate);
    const outer = this.hasName ? this.outerAffixes(this.category(shown)) : NO_AFFIXES;
    const number = [...inner[0], ...(inner.hidesNumber ? [] : this.digitParts(shown)), ...inner[1]];
    return [...outer[0], ...(outer.hidesNumber ? [] : number), ...outer[1]];
  }

  parts(value) {
    return tidyParts(this.partsOf(this.shown(value)));
  }

  format(value) {
    const shown = this.shown(value);
    if (this.hasName || shown.special || shown.exponent !== undefined) return textOf(this.partsOf(shown));
    const affixes = (this.#plainAffixes[this.#sign(shown)] ??= this.innerAffixes(shown).map(textOf));
    const digits = this.#groups(shown.whole).join(this.comma) + (shown.fraction && this.point + shown.fraction);
    return affixes[0] + this.write(digits) + affixes[1];
  }
}

const formatterFor = keeping((locales, options) => new NumberFormatter(locales, options));

class NumberFormat {
  #formatter;
  #format;

  constructor(locales = undefined, options = undefined) {
    this.#formatter = formatterFor(locales, options);
  }

  get format() {
    return (this.#format ??= (value) => this.#formatter.format(value));
  }

  formatToParts(value) {
    return this.#formatter.parts(value);
  }

  formatRange(start, end) {
    return textOf(require('intl/number-range').rangeParts(this.#formatter, start, end));
  }

  formatRangeToParts(start, end) {
    return require('intl/number-range').rangeParts(this.#formatter, start, end);
  }

  resolvedOptions() {
    return { ...this.#formatter.resolved };
  }
}

module.exports = { NumberFormat: service(NumberFormat, { isCallable: true }), formatterFor };
