const { fillParts, section, textOf } = require('intl/data');
const { formatterFor } = require('intl/number-format');
const { Request, service } = require('intl/options');

const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'];

class RelativeTimeFormat {
  #fields;
  #numbers;
  #resolved;

  constructor(locales = undefined, options = undefined) {
    const request = new Request('RelativeTimeFormat', locales, options);
    const numberingSystem = request.numberingSystem();
    const style = request.choice('style', ['long', 'short', 'narrow'], 'long');
    const numeric = request.choice('numeric', ['always', 'auto'], 'always');
    this.#fields = section('fields', request.locale);
    this.#numbers = formatterFor(request.locale, { numberingSystem });
    this.#resolved = { locale: request.resolvedLocale, style, numeric, numberingSystem };
  }

  #parts(given, unitName) {
    const value = +given;
    const unit = `${unitName}`.replace(/s$/, '');
    if (!Number.isFinite(value)) throw new RangeError(`Invalid argument ${value}: a relative time must be a finite number`);
    if (!UNITS.includes(unit)) throw new RangeError(`Invalid unit argument for format() '${unitName}'. It may be: ${UNITS.join(', ')}`);
    const { style, numeric } = this.#resolved;
    const field = this.#fields[style === 'long' ? unit : `${unit}-${style}`];
    // ICU takes what is within half a hundredth of a whole number for that number.
    const word = numeric === 'auto' ? field[(Math.sign(value) * Math.round(Math.abs(value) * 100)) / 100] : undefined;
    if (word) return [{ type: 'literal', value: word }];
    const shown = this.#numbers.shown(Math.abs(value));
    const forms = value < 0 || Object.is(value, -0) ? field.past : field.future;
    return fillParts(forms[this.#numbers.category(shown)] ?? forms.other, this.#numbers.partsOf(shown).map((part) => ({ ...part, unit })));
  }

  format(value, unit) {
    return textOf(this.#parts(value, unit));
  }

  formatToParts(value, unit) {
    return this.#parts(value, unit);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { RelativeTimeFormat: service(RelativeTimeFormat) };
