// FormData.

const { needCount } = require('fetch/arguments');
const { Blob, File } = require('web/blob');
const { expose, iterateAsPairs, printAs, refuseCloning, wellFormed, withPairSet } = require('web/interface');

function entryFrom(given, method) {
  needCount(given.length, 2, `FormData.${method}`);
  const [name, value, filename] = given;
  if (!(value instanceof Blob)) {
    if (given.length > 2) throw new TypeError(`Failed to execute '${method}' on 'FormData': parameter 2 is not of type 'Blob'`);
    return [wellFormed(name), wellFormed(value)];
  }
  const isReady = value instanceof File && filename === undefined;
  return [wellFormed(name), isReady ? value : new File([value], filename === undefined ? 'blob' : filename, value)];
}

let entriesOf;

class FormData {
  #entries = [];

  static {
    entriesOf = (form) => form.#entries;
  }

  constructor(form = undefined) {
    if (form !== undefined) throw new TypeError('FormData constructor: Argument 1 could not be converted to: undefined.');
  }

  #valuesOf(given, method) {
    needCount(given.length, 1, `FormData.${method}`);
    const wanted = wellFormed(given[0]);
    return this.#entries.filter(([name]) => name === wanted).map(([, value]) => value);
  }

  append(...given) {
    this.#entries.push(entryFrom(given, 'append'));
  }

  delete(unwanted) {
    needCount(arguments.length, 1, 'FormData.delete');
    this.#entries = this.#entries.filter(([name]) => name !== wellFormed(unwanted));
  }

  get(...given) {
    return this.#valuesOf(given, 'get')[0] ?? null;
  }

  getAll(...given) {
    return this.#valuesOf(given, 'getAll');
  }

  has(...given) {
    return this.#valuesOf(given, 'has').length > 0;
  }

  set(...given) {
    this.#entries = withPairSet(this.#entries, entryFrom(given, 'set'));
  }
}

function valuesByName(form) {
  const groups = Map.groupBy(entriesOf(form), ([name]) => name);
  return Object.fromEntries(Array.from(groups, ([name, entries]) => [name, entries.length > 1 ? entries.map(([, value]) => value) : entries[0][1]]));
}

iterateAsPairs(FormData, entriesOf);
expose(FormData);
printAs(FormData, valuesByName, { tooDeep: null });
refuseCloning(FormData);

module.exports = { FormData };
