// Headers.

const { TOKEN, byteString, needCount } = require('fetch/arguments');
const { expose, iterateAsPairs, printAs, refuseCloning } = require('web/interface');

function checkName(given, method) {
  const name = byteString(given);
  if (!TOKEN.test(name)) throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  return name;
}

function checkValue(given, method) {
  const value = byteString(given).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  if (/[\0\n\r]/.test(value)) throw new TypeError(`Headers.${method}: "${value}" is an invalid header value.`);
  return value;
}

function pairsFrom(init) {
  if (Object(init) !== init) {
    throw new TypeError('Headers constructor: Argument 1 could not be converted to one of: sequence<sequence<ByteString>>, record<ByteString, ByteString>.');
  }
  return Array.from(init[Symbol.iterator] == null ? Object.entries(init) : init, (item) => {
    const pair = Object(item) === item ? [...item] : [item];
    if (pair.length !== 2) throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`);
    return pair;
  });
}

const joined = (key, { values }) => values.join(key === 'cookie' ? '; ' : ', ');

let sortedPairs, asWritten, freeze, isFrozen;

class Headers {
  // By name in lower case: { name, values }.
  #fields = new Map();
  #sorted;
  #isFrozen = false;

  static {
    const pairsOf = (key, field) => (key === 'set-cookie' ? field.values.map((value) => [key, value]) : [[key, joined(key, field)]]);
    sortedPairs = (headers) => (headers.#sorted ??= [...headers.#fields.keys()].sort().flatMap((key) => pairsOf(key, headers.#fields.get(key))));
    asWritten = (headers) => Array.from(headers.#fields, ([key, field]) => [field.name, joined(key, field)]);
    freeze = (headers) => (headers.#isFrozen = true);
    isFrozen = (headers) => headers.#isFrozen;
  }

  constructor(init = undefined) {
    if (init === undefined) return;
    const isHeaders = Object(init) === init && #fields in init;
    const pairs = isHeaders ? [...init.#fields.values()].flatMap(({ name, values }) => values.map((value) => [name, value])) : pairsFrom(init);
    for (const [name, value] of pairs) this.#append(name, value);
  }

  #forChange() {
    if (this.#isFrozen) throw new TypeError('immutable');
    this.#sorted = undefined;
    return this.#fields;
  }

  #append(givenName, givenValue) {
    const [name, value] = [checkName(givenName, 'append'), checkValue(givenValue, 'append')];
    const field = this.#forChange().get(name.toLowerCase());
    if (field) field.values.push(value);
    else this.#fields.set(name.toLowerCase(), { name, values: [value] });
  }

  append(name, value) {
    needCount(arguments.length, 2, 'Headers.append');
    this.#append(name, value);
  }

  delete(name) {
    needCount(arguments.length, 1, 'Headers.delete');
    const key = checkName(name, 'delete').toLowerCase();
    this.#forChange().delete(key);
  }

  get(name) {
    needCount(arguments.length, 1, 'Headers.get');
    const key = checkName(name, 'get').toLowerCase();
    return this.#fields.has(key) ? joined(key, this.#fields.get(key)) : null;
  }

  has(name) {
    needCount(arguments.length, 1, 'Headers.has');
    return this.#fields.has(checkName(name, 'has').toLowerCase());
  }

  set(givenName, givenValue) {
    needCount(arguments.length, 2, 'Headers.set');
    const [name, value] = [checkName(givenName, 'set'), checkValue(givenValue, 'set')];
    this.#forChange().set(name.toLowerCase(), { name, values: [value] });
  }

  getSetCookie() {
    return [...(this.#fields.get('set-cookie')?.values ?? [])];
  }
}

iterateAsPairs(Headers, sortedPairs);
expose(Headers);
printAs(Headers, (headers) => Object.fromEntries(asWritten(headers)), { tooDeep: null });
refuseCloning(Headers);

/** After freeze(headers), a change to them throws. */
module.exports = { Headers, freeze, isFrozen };
