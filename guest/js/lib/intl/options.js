// What the constructors share: choosing a locale, and reading options.

const { section, shared } = require('intl/data');

const DEFAULT_LOCALE = 'en-US';
const NO_LANGUAGE = /^(default|fullwide|und)\b/; // idioms for the default locale

/** The tag of each Intl.Locale. */
const localeTags = new WeakMap();

function canonical(text) {
  if (text in shared('locales').parents) return text;
  const { canonicalTag, writeTag } = require('intl/tags');
  return writeTag(canonicalTag(text));
}

function localeList(locales) {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError('Incorrect locale information provided: null. Leave it undefined for the default');
  const given = typeof locales === 'string' || localeTags.has(locales) ? [locales] : Array.prototype.filter.call(Object(locales), () => true);
  const tags = given.map((locale) => {
    if (typeof locale !== 'string' && Object(locale) !== locale) throw new TypeError('Language ID should be string or object.');
    return localeTags.get(locale) ?? canonical(`${locale}`);
  });
  return [...new Set(tags)];
}

/** The closest locale that has data, and the tag's -u- keywords. Undefined if its language or script has none. */
function closest(text) {
  const { parents, likely } = shared('locales');
  if (text in parents) return { locale: text, keywords: {} };
  const { language, script, region, keywords } = require('intl/tags').parseTag(text);
  if (NO_LANGUAGE.test(text)) return { locale: DEFAULT_LOCALE, keywords: {} };
  const inUsualScript = !script || !likely[language] || likely[language].includes(script);
  const candidates = [[language, script, region], [language, script], inUsualScript && [language]];
  const locale = candidates.filter(Boolean).map((parts) => parts.filter(Boolean).join('-')).find((tag) => tag in parents);
  return locale && { locale, keywords };
}

function unsupportedLocale(tags) {
  const languages = Object.keys(shared('locales').parents).filter((tag) => !tag.includes('-'));
  return new RangeError(`There is no locale data for ${tags.join(', ')}. These languages have it, with their regions (as in en-GB): ${languages.join(' ')}`);
}

/** Reads a constructor's arguments. */
class Request {
  #keywords;
  #kept = {};

  constructor(service, locales, options) {
    const tags = localeList(locales);
    if (options === null) throw new TypeError(`Intl.${service} called with null for its options`);
    this.service = service;
    this.options = options === undefined ? Object.create(null) : Object(options);
    this.choice('localeMatcher', ['lookup', 'best fit']);
    const found = tags.length ? tags.map(closest).find(Boolean) : closest(DEFAULT_LOCALE);
    if (!found) throw unsupportedLocale(tags);
    this.locale = found.locale;
    this.#keywords = found.keywords;
  }

  text(name) {
    const value = this.options[name];
    return value === undefined ? undefined : `${value}`;
  }

  flag(name) {
    const value = this.options[name];
    return value === undefined ? undefined : Boolean(value);
  }

  choice(name, values, otherwise) {
    const value = this.text(name);
    if (value === undefined || values.includes(value)) return value ?? otherwise;
    throw new RangeError(`Value ${value} out of range for Intl.${this.service} options property ${name}. It may be: ${values.join(', ')}`);
  }

  integer(name, least, most, otherwise) {
    const given = this.options[name];
    if (given === undefined) return otherwise;
    const value = +given;
    if (!(value >= least && value <= most)) throw new RangeError(`${name} value is out of range. It may be from ${least} to ${most}`);
    return Math.floor(value);
  }

  /** The option if it was given, and otherwise the locale's -u- keyword, which the resolved locale then shows. */
  keyword(key, option) {
    const inTag = this.#keywords[key];
    if (inTag !== undefined && (option === undefined || option === inTag)) this.#kept[key] = inTag;
    return option ?? inTag;
  }

  /** For what JavaScript allows and we have no data for. */
  supported(what, value, values) {
    if (values.includes(value)) return value;
    throw new RangeError(`Intl.${this.service} has no ${what} '${value}' for ${this.locale} here. There is: ${values.join(', ')}`);
  }

  numberingSystem() {
    const numbers = section('numbers', this.locale);
    const system = this.keyword('nu', this.text('numberingSystem')?.toLowerCase()) ?? numbers.system;
    if (numbers[`${system}/symbols`]) return system;
    // Arabic digits need signs and patterns of their own. The others borrow the locale's.
    return this.supported('numbering system', system, Object.keys(shared('digits')).filter((name) => name !== 'arab'));
  }

  get resolvedLocale() {
    const pairs = Object.entries(this.#kept).map(([key, value]) => (value === 'true' ? `-${key}` : `-${key}-${value}`));
    return pairs.length ? `${this.locale}-u${pairs.sort().join('')}` : this.locale;
  }
}

const withoutUndefined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

function supportedLocalesOf(locales) {
  return localeList(locales).filter((tag) => !NO_LANGUAGE.test(tag) && closest(tag));
}

/** Gives a class what every service of Intl has. The three oldest may also be called without `new`. */
function service(Class, { isCallable } = {}) {
  const hidden = (value) => ({ value, writable: true, configurable: true });
  const exposed = isCallable ? new Proxy(Class, { apply: (_, receiver, args) => new Class(...args) }) : Class;
  Object.defineProperty(Class, 'supportedLocalesOf', hidden(supportedLocalesOf));
  Object.defineProperties(Class.prototype, { constructor: hidden(exposed), [Symbol.toStringTag]: { value: `Intl.${Class.name}`, configurable: true } });
  return exposed;
}

module.exports = { Request, localeList, localeTags, service, withoutUndefined };
