const { section, shared, lineage } = require('intl/data');
const { localeTags, withoutUndefined } = require('intl/options');
const { baseName, canonicalTag, replaceAliases, writeTag } = require('intl/tags');

const TYPE = /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i;
const SUBTAGS = { language: /^([a-z]{2,3}|[a-z]{5,8})$/i, script: /^[a-z]{4}$/i, region: /^([a-z]{2}|\d{3})$/i };
const KEYWORDS = {
  calendar: ['ca', TYPE],
  collation: ['co', TYPE],
  firstDayOfWeek: ['fw', TYPE],
  hourCycle: ['hc', /^h(11|12|23|24)$/],
  caseFirst: ['kf', /^(upper|lower|false)$/],
  numeric: ['kn', /^/],
  numberingSystem: ['nu', TYPE],
};
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

function readOption(options, name, pattern) {
  const value = options[name];
  if (value === undefined) return undefined;
  const text = name === 'numeric' ? `${Boolean(value)}` : ((name === 'firstDayOfWeek' && /^\d$/.test(value) && DAYS[value]) || `${value}`);
  if (!pattern.test(text)) throw new RangeError(`Incorrect locale information provided: ${name} cannot be '${text}'`);
  return text;
}

function likeliest({ language, script, region }) {
  const likely = shared('likely');
  const keys = [{ language, script, region }, { language, script }, { language, region }, { language }].map(baseName);
  const [usualLanguage = language, usualScript, usualRegion] = keys.map((key) => likely[key]).find(Boolean)?.split('-') ?? [];
  return { language: usualLanguage, script: script ?? usualScript, region: region ?? usualRegion };
}

class Locale {
  #tag;

  constructor(tag, options = {}) {
    if (typeof tag !== 'string' && Object(tag) !== tag) throw new TypeError("First argument to Intl.Locale constructor can't be empty or missing");
    const given = canonicalTag(localeTags.get(tag) ?? `${tag}`);
    const subtags = Object.entries(SUBTAGS).map(([name, pattern]) => [name, readOption(options, name, pattern)]);
    for (const [name, [key, pattern]] of Object.entries(KEYWORDS)) {
      Object.assign(given.keywords, withoutUndefined({ [key]: readOption(options, name, pattern) }));
    }
    this.#tag = canonicalTag(writeTag(replaceAliases({ ...given, ...withoutUndefined(Object.fromEntries(subtags)) })));
    localeTags.set(this, writeTag(this.#tag));
  }

  static {
    const define = (name, get) => Object.defineProperty(this.prototype, name, { get, configurable: true });
    for (const name in SUBTAGS) {
      define(name, function () {
        return this.#tag[name];
      });
    }
    for (const [name, [key]] of Object.entries(KEYWORDS)) {
      define(name, function () {
        return name === 'numeric' ? this.#tag.keywords[key] === 'true' : this.#tag.keywords[key];
      });
    }
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: 'Intl.Locale', configurable: true });
  }

  get baseName() {
    return baseName(this.#tag);
  }

  toString() {
    return writeTag(this.#tag);
  }

  maximize() {
    return new Locale(writeTag({ ...this.#tag, ...likeliest(this.#tag) }));
  }

  minimize() {
    const full = likeliest(this.#tag);
    const { language, script, region } = full;
    const shortest = [{ language }, { language, region }, { language, script }].find((parts) => baseName(likeliest(parts)) === baseName(full));
    return new Locale(writeTag({ ...this.#tag, script: undefined, region: undefined, ...(shortest ?? full) }));
  }

  #inRegion(table) {
    return table[likeliest(this.#tag).region] ?? table['001'];
  }

  #withData() {
    return new (require('intl/options').Request)('Locale', this.baseName).locale;
  }

  getCalendars() {
    return this.calendar ? [this.calendar] : this.#inRegion(shared('regions').calendars).map((name) => name.replace('gregorian', 'gregory'));
  }

  getCollations() {
    return this.collation ? [this.collation] : require('intl/collator').typesOf(lineage(this.#withData())).filter((type) => type !== 'default');
  }

  getHourCycles() {
    return [this.hourCycle ?? require('intl/date-format').usualHourCycle(this.#withData())];
  }

  getNumberingSystems() {
    return [this.numberingSystem ?? section('numbers', this.#withData()).system];
  }

  getTimeZones() {
    return this.region && (shared('zone-places').regions[this.region] ?? []).toSorted();
  }

  getTextInfo() {
    return { direction: shared('regions').rightToLeft.includes(likeliest(this.#tag).script) ? 'rtl' : 'ltr' };
  }

  getWeekInfo() {
    const { firstDay, weekendStart, weekendEnd } = shared('regions').week;
    const weekend = new Set([weekendStart, weekendEnd].map((table) => DAYS.lastIndexOf(this.#inRegion(table))));
    return { firstDay: DAYS.lastIndexOf(this.firstDayOfWeek ?? this.#inRegion(firstDay)), weekend: [...weekend] };
  }
}

module.exports = { Locale };
