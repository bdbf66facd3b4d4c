const { section } = require('intl/data');
const { readDigitOptions, toDecimal } = require('intl/decimal');
const { NOTATIONS, scale } = require('intl/notation');
const { Request, service, withoutUndefined } = require('intl/options');
const { categoryOf, categoryOfRange } = require('intl/plurals');

class PluralRules {
  #numbers;
  #resolved;

  constructor(locales = undefined, options = undefined) {
    const request = new Request('PluralRules', locales, options);
    const type = request.choice('type', ['cardinal', 'ordinal'], 'cardinal');
    const notation = request.choice('notation', NOTATIONS, 'standard');
    const { digits, rounding } = readDigitOptions(request, 0, 3, notation === 'compact');
    this.#numbers = section('numbers', request.locale);
    const pluralCategories = [...this.#numbers[type].map(([name]) => name), 'other'];
    this.#resolved = withoutUndefined({ locale: request.locale, type, notation, ...digits, pluralCategories, ...rounding });
  }

  select(value) {
    const shown = scale(toDecimal(+value), this.#resolved, this.#numbers['latn/short']);
    return categoryOf(this.#numbers[this.#resolved.type], shown, shown.exponent);
  }

  selectRange(start, end) {
    if (start === undefined || end === undefined) throw new TypeError('selectRange needs a start and an end');
    if (Number.isNaN(+start) || Number.isNaN(+end)) throw new RangeError('The ends of a range cannot be NaN');
    return categoryOfRange(this.#numbers, this.select(start), this.select(end));
  }

  resolvedOptions() {
    return { ...this.#resolved, pluralCategories: [...this.#resolved.pluralCategories] };
  }
}

module.exports = { PluralRules: service(PluralRules) };
