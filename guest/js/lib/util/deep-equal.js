// Deep comparison, by the rules of node:assert. A mode is "loose", "strict" or "partial".

const { classOf, namedKeys, proxyParts } = binding('inspect');

const isObject = (value) => typeof value === 'object' && value !== null;
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const bytesOf = (value) => (ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value));
const BOXES = { Number, String, Boolean, Symbol, BigInt };

function kindOf(value) {
  while (classOf(value) === 'Proxy') value = proxyParts(value)?.[0];
  return classOf(value);
}

class Comparison {
  constructor(mode) {
    this.loose = mode === 'loose';
    this.partial = mode === 'partial';
    this.checksClass = mode === 'strict';
    // The pairs being compared, so that a cycle ends.
    this.open = new Map();
  }

  equal(a, b) {
    // eslint-disable-next-line eqeqeq
    if (!isObject(a) || !isObject(b)) return this.loose ? !isObject(a) && !isObject(b) && (a == b || (a !== a && b !== b)) : Object.is(a, b);
    if (a === b) return true;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || Object.prototype.toString.call(a) !== Object.prototype.toString.call(b)) return false;
    if (this.checksClass && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const partners = this.open.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.open.set(a, [...partners, b]);
    const same = this.sameInsides(a, b, kind) && this.sameProperties(a, b, kind.endsWith('Array'));
    if (partners.length) this.open.set(a, partners);
    else this.open.delete(a);
    return same;
  }

  sameInsides(a, b, kind) {
    if (kind === 'Array') return this.sameItems(a, b);
    if (kind === 'Date') return Object.is(a.getTime(), b.getTime());
    if (kind === 'RegExp') return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
    if (kind === 'Map' || kind === 'Set') return this.sameMembers(a, b, kind === 'Map');
    if (kind === 'WeakMap' || kind === 'WeakSet' || kind === 'Promise') return false;
    if (Object.hasOwn(BOXES, kind)) return Object.is(BOXES[kind].prototype.valueOf.call(a), BOXES[kind].prototype.valueOf.call(b));
    if (kind.endsWith('Array')) return this.sameItems(a, b);
    if (kind === 'DataView' || kind.endsWith('ArrayBuffer')) return this.sameItems(bytesOf(a), bytesOf(b));
    if (a instanceof Error) {
      const unasked = (key) => this.partial && (b[key] === undefined || b[key] === '');
      return ['message', 'name', 'cause', 'errors'].every((key) => unasked(key) || this.equal(a[key], b[key]));
    }
    // These keep their state in private fields.
    const tag = a[Symbol.toStringTag];
    if (tag === 'URL' || tag === 'URLSearchParams') return `${a}` === `${b}`;
    return (tag !== 'Headers' && tag !== 'FormData') || this.sameItems([...a], [...b]);
  }

  sameItems(a, b) {
    if (this.partial) {
      let at = 0;
      return b.every((item) => {
        while (at < a.length) if (this.equal(a[at++], item)) return true;
        return false;
      });
    }
    if (a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) {
      if (!this.equal(a[i], b[i]) || (a[i] === undefined && !this.loose && i in a !== i in b)) return false;
    }
    return true;
  }

  sameMembers(a, b, isMap) {
    if (this.partial ? a.size < b.size : a.size !== b.size) return false;
    const matched = new Set();
    const wanted = [];
    for (const [key, value] of b.entries()) {
      if (a.has(key) && (!isMap || this.equal(a.get(key), value))) matched.add(key);
      else if (isObject(key) || this.loose) wanted.push([key, value]);
      else return false;
    }
    const spare = wanted.length ? [...a.entries()].filter(([key]) => !matched.has(key)) : [];
    return wanted.every(([key, value]) => {
      const at = spare.findIndex((entry) => this.equal(entry[0], key) && (!isMap || this.equal(entry[1], value)));
      return at >= 0 && spare.splice(at, 1);
    });
  }

  keys(value, indexed) {
    if (indexed) return namedKeys(value, false).filter((key) => !this.loose || typeof key === 'string');
    return this.loose ? Object.keys(value) : Reflect.ownKeys(value).filter((key) => isEnumerable(value, key));
  }

  sameProperties(a, b, indexed) {
    const keys = this.keys(b, indexed);
    if (!this.partial && keys.length !== this.keys(a, indexed).length) return false;
    return keys.every((key) => isEnumerable(a, key) && this.equal(a[key], b[key]));
  }
}

/** The mode "classless" is strict but for prototypes. */
module.exports = (actual, expected, mode) => new Comparison(mode).equal(actual, expected);
