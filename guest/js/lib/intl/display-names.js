const { fill, section, shared } = require('intl/data');
const { Request, service, withoutUndefined } = require('intl/options');

const FIELDS = { era: 'era', year: 'year', quarter: 'quarter', month: 'month', weekOfYear: 'week', weekday: 'weekday', day: 'day', dayPeriod: 'dayperiod', hour: 'hour', minute: 'minute', second: 'second', timeZoneName: 'zone' };

function checked(code, pattern, example) {
  if (!pattern.test(code)) throw new RangeError(`invalid_argument: '${code}' is no code such as ${example}`);
  return code;
}

function nameIn(table, { locale, style }, code) {
  const names = section(table, locale);
  return (style === 'long' ? undefined : names[`${code}-alt-short`]) ?? names[code] ?? undefined;
}

function language(code, options) {
  const { baseName, canonicalTag } = require('intl/tags');
  const tag = canonicalTag(code);
  const { script, region } = tag;
  const dialects = options.languageDisplay === 'dialect' ? [{ script, region }, { region }] : [];
  const nameOf = (parts) => nameIn('languages', options, baseName({ language: tag.language, ...parts }));
  const named = [...dialects, {}].find(nameOf);
  if (!named) return [baseName(tag)];
  const details = [script && !named.script && (nameIn('scripts', options, script) ?? script), region && !named.region && (nameIn('regions', options, region) ?? region), ...tag.variants];
  const { localePattern, localeSeparator } = section('locale-names', options.locale);
  const bracketed = details.filter(Boolean).map((detail) => detail.replace(/[()（）]/g, (bracket) => '[]［］'['()（）'.indexOf(bracket)]));
  return [code, bracketed.length ? fill(localePattern, nameOf(named), bracketed.reduce((all, next) => fill(localeSeparator, all, next))) : nameOf(named)];
}

/** Each gives the code as it is normally written, and its name if it has one. */
const LOOK_UPS = {
  language,
  region(given, options) {
    const code = checked(given, /^([a-z]{2}|\d{3})$/i, 'US').toUpperCase();
    return [code, nameIn('regions', options, code) ?? nameIn('regions', options, shared('aliases').region[code])];
  },
  script(given, options) {
    const code = checked(given, /^[a-z]{4}$/i, 'Latn')[0].toUpperCase() + given.slice(1).toLowerCase();
    return [code, nameIn('scripts', options, code)];
  },
  currency(given, { locale }) {
    const code = checked(given, /^[a-z]{3}$/i, 'USD').toUpperCase();
    return [code, [section('currency-names', locale)[code]].flat()[0]];
  },
  calendar(given, { locale }) {
    const code = checked(given, /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i, 'gregory').toLowerCase();
    const { calendars } = section('locale-names', locale);
    const key = code === 'gregory' ? 'gregorian' : code;
    return [code, Object.hasOwn(calendars, key) ? calendars[key] : undefined];
  },
  dateTimeField(code, { locale, style }) {
    if (!Object.hasOwn(FIELDS, code)) throw new RangeError(`invalid_argument: '${code}' is none of ${Object.keys(FIELDS).join(', ')}`);
    return [code, section('fields', locale)[FIELDS[code] + (style === 'long' ? '' : `-${style}`)].name];
  },
};

class DisplayNames {
  #resolved;

  constructor(locales, options) {
    const request = new Request('DisplayNames', locales, options);
    const style = request.choice('style', ['long', 'short', 'narrow'], 'long');
    const type = request.choice('type', Object.keys(LOOK_UPS));
    if (!type) throw new TypeError(`Intl.DisplayNames needs a type: ${Object.keys(LOOK_UPS).join(', ')}`);
    const fallback = request.choice('fallback', ['code', 'none'], 'code');
    const display = request.choice('languageDisplay', ['dialect', 'standard'], 'dialect');
    this.#resolved = withoutUndefined({ locale: request.locale, style, type, fallback, languageDisplay: type === 'language' ? display : undefined });
  }

  of(given) {
    const [code, name] = LOOK_UPS[this.#resolved.type](`${given}`, this.#resolved);
    return name ?? (this.#resolved.fallback === 'code' ? code : undefined);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { DisplayNames: service(DisplayNames) };
