// The Intl object. Each of its classes loads when it is first named.

const CLASSES = {
  Collator: 'collator',
  DateTimeFormat: 'date-format',
  DisplayNames: 'display-names',
  DurationFormat: 'duration-format',
  ListFormat: 'list-format',
  Locale: 'locale',
  NumberFormat: 'number-format',
  PluralRules: 'plural-rules',
  RelativeTimeFormat: 'relative-time',
  Segmenter: 'segmenter',
};

function supportedValuesOf(key) {
  const { section, shared } = require('intl/data');
  switch (`${key}`) {
    case 'calendar':
      return ['buddhist', 'gregory', 'iso8601'];
    case 'collation':
      return ['phonebk', 'pinyin', 'stroke', 'trad'];
    case 'currency':
      return Object.keys(section('currency-names', 'en')).sort();
    case 'numberingSystem':
      return Object.keys(shared('digits')).sort();
    case 'timeZone':
      return Object.values(shared('zone-places').regions).flat().sort();
    case 'unit':
      return [...shared('unit-list')];
    default:
      throw new RangeError(`Invalid key : ${key}`);
  }
}

function getCanonicalLocales(locales) {
  return require('intl/options').localeList(locales);
}

const intl = Object.defineProperty({}, Symbol.toStringTag, { value: 'Intl', configurable: true });
const define = (name, value) => Object.defineProperty(intl, name, { value, writable: true, configurable: true })[name];

define('getCanonicalLocales', getCanonicalLocales);
define('supportedValuesOf', supportedValuesOf);
for (const [name, module] of Object.entries(CLASSES)) {
  Object.defineProperty(intl, name, {
    get: () => define(name, require(`intl/${module}`)[name]),
    set(value) {
      define(name, value);
    },
    configurable: true,
  });
}

exports.Intl = intl;
