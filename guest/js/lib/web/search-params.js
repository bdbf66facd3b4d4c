// URLSearchParams.

const { parseForm, serializeForm } = require('url/percent');
const { INSPECT, expose, hidden, iterateAsPairs, needArguments, refuseCloning, wellFormed, withPairSet } = require('web/interface');

function pairFrom(item) {
  const pair = Object(item) === item && typeof item[Symbol.iterator] === 'function' ? [...item] : [];
  if (pair.length !== 2) throw require('errors').coded(TypeError, 'ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple');
  return [wellFormed(pair[0]), wellFormed(pair[1])];
}

function pairsFrom(init) {
  if (init === undefined) return [];
  if (Object(init) === init) return Array.from(init[Symbol.iterator] == null ? Object.entries(init) : init, pairFrom);
  const text = wellFormed(init);
  return parseForm(text[0] === '?' ? text.slice(1) : text);
}

let pairsOf, link;

class URLSearchParams {
  #pairs;
  #onChange;

  static {
    pairsOf = (params) => params.#pairs;
    link = (params, query, onChange) => {
      params.#pairs = parseForm(query);
      params.#onChange = onChange;
      return params;
    };
  }

  constructor(init = undefined) {
    this.#pairs = pairsFrom(init);
  }

  #replace(pairs) {
    this.#pairs = pairs;
    this.#onChange?.();
  }

  #matcher(count, name, value) {
    needArguments(count, 'name');
    const wantedName = wellFormed(name);
    const wantedValue = value === undefined ? value : wellFormed(value);
    return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    needArguments(arguments.length, 'name', 'value');
    this.#pairs.push([wellFormed(name), wellFormed(value)]);
    this.#onChange?.();
  }

  delete(name, value = undefined) {
    const matches = this.#matcher(arguments.length, name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name) {
    return this.#pairs.find(this.#matcher(arguments.length, name))?.[1] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(this.#matcher(arguments.length, name)).map((pair) => pair[1]);
  }

  has(name, value = undefined) {
    return this.#pairs.some(this.#matcher(arguments.length, name, value));
  }

  set(name, value) {
    needArguments(arguments.length, 'name', 'value');
    this.#replace(withPairSet(this.#pairs, [wellFormed(name), wellFormed(value)]));
  }

  sort() {
    this.#replace(this.#pairs.sort((a, b) => (a[0] < b[0] ? -1 : Number(a[0] > b[0]))));
  }

  toString() {
    return serializeForm(this.#pairs);
  }

  [INSPECT](depth, options, inspect) {
    if (depth !== null && depth < 0) return options.stylize('[Object]', 'special');
    const entries = this.#pairs.map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
    const line = entries.join(', ');
    if (line.replace(/\x1b\[\d+m/g, '').length > options.breakLength) return `${this.constructor.name} {\n  ${entries.join(',\n  ')} }`;
    return `${this.constructor.name} {${line && ` ${line} `}}`;
  }
}

const PairIterator = iterateAsPairs(URLSearchParams, pairsOf);
expose(URLSearchParams);
refuseCloning(URLSearchParams);

function printIterator(_depth, options, inspect) {
  const list = inspect(PairIterator.ahead(this), options).slice(1, -1);
  return `URLSearchParams Iterator {${list.includes('\n') ? `${list.trimEnd()} ` : list || '  '}}`;
}
Object.defineProperty(PairIterator.prototype, INSPECT, hidden(printIterator));

/** link(params, query, onChange) gives `params` the pairs of a URL's query, and has it report its changes. */
module.exports = { URLSearchParams, link };
