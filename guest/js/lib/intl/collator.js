const { lineage, shared } = require('intl/data');
const { keeping } = require('intl/keeping');
const { Request, service } = require('intl/options');

const native = binding('intl');

const CASE_ORDERS = ['false', 'lower', 'upper'];

function typesOf(locales) {
  const names = Object.keys(shared('collations').settings).map((name) => name.split('/'));
  return [...new Set(['default', ...names.filter(([locale]) => locales.includes(locale)).map(([, type]) => type)])];
}

/** The name of the locale's changes to the root order, or undefined if it makes none. */
function tailoringOf(request, type) {
  const { preferred, settings } = shared('collations');
  // Traditional Chinese inherits nothing from Simplified but its collations.
  const locales = [...lineage(request.locale), request.locale.split('-')[0]];
  const wanted = type === undefined ? (locales.map((locale) => preferred[locale]).find(Boolean) ?? 'default') : request.supported('collation', type, typesOf(locales));
  return locales.map((locale) => `${locale}/${wanted}`).find((name) => name in settings);
}

function makeCollator(locales, options) {
  const request = new Request('Collator', locales, options);
  const usage = request.choice('usage', ['sort', 'search'], 'sort');
  const collation = request.keyword('co', request.text('collation'));
  const isGermanSearch = usage === 'search' && /^de\b/.test(request.locale);
  const tailoring = isGermanSearch ? 'de/phonebk' : tailoringOf(request, collation);
  const { settings, punctuationEnd } = shared('collations');
  const { scripts = [], backwards = false, ...usual } = settings[tailoring] ?? {};
  const numeric = request.keyword('kn', request.flag('numeric')?.toString()) === 'true';
  const caseFirst = request.supported('caseFirst', request.keyword('kf', request.choice('caseFirst', CASE_ORDERS)) ?? usual.caseFirst ?? 'false', CASE_ORDERS);
  const sensitivity = request.choice('sensitivity', ['base', 'accent', 'case', 'variant'], 'variant');
  const ignorePunctuation = request.flag('ignorePunctuation') ?? usual.ignorePunctuation ?? false;

  const levels = [sensitivity === 'accent' || sensitivity === 'variant', sensitivity === 'case', sensitivity === 'variant'];
  const flags = [...levels, backwards, numeric, CASE_ORDERS.indexOf(caseFirst), ignorePunctuation ? punctuationEnd : 0, ...scripts];
  return {
    handle: native.collator(tailoring ? `collation/${tailoring}` : '', Uint32Array.from(flags)),
    resolved: { locale: request.resolvedLocale, usage, sensitivity, ignorePunctuation, collation: (!isGermanSearch && tailoring?.split('/')[1]) || 'default', numeric, caseFirst },
  };
}

const collatorFor = keeping(makeCollator);

class Collator {
  #compare;
  #resolved;

  constructor(locales = undefined, options = undefined) {
    const { handle, resolved } = collatorFor(locales, options);
    this.#compare = native.compare.bind(undefined, handle);
    this.#resolved = resolved;
  }

  get compare() {
    return this.#compare;
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

module.exports = { Collator: service(Collator, { isCallable: true }), collatorFor, typesOf };
