// The values that encode.c and decode.c do not handle themselves. docs/values.md has the rules.

const { classOf } = binding('inspect');

const exactDigits = new WeakMap();

/** A decimal that no double holds. It is a number in arithmetic, and keeps its digits as long as it is only passed on. */
function exactNumber(digits) {
  const hidden = (value) => ({ value, writable: true, configurable: true });
  const box = Object.defineProperties(new Number(digits), {
    toString: hidden((radix = 10) => (radix === 10 ? digits : Number(digits).toString(radix))),
    toJSON: hidden(() => JSON.rawJSON(digits)),
    [Symbol.for('nodejs.util.inspect.custom')]: hidden(() => digits),
  });
  exactDigits.set(box, digits);
  return box;
}

function untag(tagged) {
  const [[tag, text]] = Object.entries(tagged);
  if (typeof text === 'string') {
    if (tag === '$hutch:bytes') return Uint8Array.fromBase64(text);
    if (tag === '$hutch:date' && !Number.isNaN(Date.parse(text))) return new Date(text);
    if (tag === '$hutch:decimal' && !Number.isNaN(Number(text))) return exactNumber(text);
    if (tag === '$hutch:number' && ['NaN', 'Infinity', '-Infinity'].includes(text)) return Number(text);
  }
  throw new TypeError(`The call was made, but its result has a malformed ${tag} value.`);
}

const plain = (value) => ['plain', value];
const refusal = (reason) => ['refuse', reason];
const tagged = (tag, text) => ['json', `{"$hutch:${tag}":"${text}"}`];
const asBytes = (bytes) => tagged('bytes', Uint8Array.prototype.toBase64.call(bytes));

function fromMap(map) {
  const object = { __proto__: null };
  for (const [key, value] of map) {
    if (Object(key) === key || typeof key === 'symbol') return refusal('mapKey');
    if (key in object) return refusal('collision');
    object[key] = value;
  }
  return plain(object);
}

/** Leaves `toJSON` aside. */
function convertByClass(value) {
  if (typeof value === 'function') return refusal('function');
  const kind = classOf(value);
  switch (kind) {
    case 'Uint8Array':
      return asBytes(value);
    case 'ArrayBuffer':
      return asBytes(new Uint8Array(value));
    case 'DataView':
      return asBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    case 'Date':
      return Number.isNaN(value.getTime()) ? refusal('date') : tagged('date', value.toISOString());
    case 'Number':
    case 'String':
    case 'Boolean':
    case 'BigInt':
      return plain(value.valueOf());
    case 'Map':
      return fromMap(value);
    case 'RegExp':
      return plain(`${value}`);
    case 'Promise':
      return refusal('promise');
    case 'WeakMap':
    case 'WeakSet':
    case 'WeakRef':
    case 'Symbol':
    case 'AsyncGenerator':
      return refusal(`a ${kind}`);
  }
  if (Symbol.for('hutch.handle') in value && !Object.keys(value).length) return refusal(`an instance of ${value.constructor.name}`);
  if (value instanceof Error) return plain({ name: value.name, message: value.message, ...value });
  if (kind === 'Array') return plain(value);
  if (kind === 'Proxy') return plain(Array.isArray(value) ? [...value] : value);
  return plain(typeof value[Symbol.iterator] === 'function' && (kind !== 'Object' || !Object.keys(value).length) ? [...value] : value);
}

function convert(value, isArgument) {
  const digits = exactDigits.get(value);
  if (digits) return isArgument ? tagged('decimal', digits) : ['json', digits];
  const ownWay = !['Uint8Array', 'Date', 'Number'].includes(classOf(value)) && typeof value.toJSON === 'function';
  const given = ownWay ? value.toJSON() : value;
  return Object(given) === given ? convertByClass(given) : plain(given);
}

/** Whether the last expression is a result, and not something like a function that was assigned or a timer's handle. */
function isData(value) {
  return typeof value !== 'function' && value !== globalThis && !(Symbol.for('hutch.handle') in value);
}

const REASONS = {
  function: 'is a function. Only data can leave the sandbox.',
  symbol: 'is a symbol. Only data can leave the sandbox.',
  promise: 'is a promise. Put `await` before the call that made it, or use `await Promise.all(...)` for a list.',
  cycle: 'contains itself: a cycle cannot leave the sandbox.',
  surrogate: 'has half of a surrogate pair, as when slice() cuts an emoji. Mend it with toWellFormed().',
  tag: 'has a key that starts with "$hutch:", which is reserved.',
  NaN: 'is NaN. Check the arithmetic that made it.',
  infinite: 'is infinite. Check the arithmetic that made it.',
  date: 'is an invalid Date.',
  mapKey: 'is a Map with a key that is not a string or a number. Use [...map] instead.',
  collision: 'is a Map with two keys that have the same text. Use [...map] instead.',
};

function pathText(root, path) {
  const step = (key) => (typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  return root + path.slice(0, 20).map(step).join('') + (path.length > 20 ? '...' : '');
}

function refuse(path, reason, tool, mostDepth) {
  const opening = tool ? `${tool} was not called:` : 'The script ran, but its value cannot be returned:';
  const where = pathText(tool ? 'args' : 'value', path);
  if (reason === 'deep') {
    const message = `${opening} ${where} is past the limit on nesting (value_depth = ${mostDepth}).`;
    throw Object.assign(new RangeError(message), { code: 'TOO_BIG' });
  }
  throw new TypeError(`${opening} ${where} ${REASONS[reason] ?? `is ${reason}. Only data can leave the sandbox.`}`);
}

module.exports = { exactNumber, untag, convert, isData, refuse };
