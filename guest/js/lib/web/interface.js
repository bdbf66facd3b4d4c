// What the web's classes share: how they look to a script, and the checks of their arguments.

const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** A method that gives structuredClone a copy of the object, or undefined if it cannot be cloned. */
const CLONE = Symbol('clone');

/** The first argument of a constructor that scripts may not call. */
const INTERNAL = Symbol('internal');

const hidden = (value) => ({ value, writable: true, configurable: true });

/**
 * Makes `Class` print as its name and the object that `fieldsOf` gives for an instance, `shallower` levels less deep
 * than was asked. Past the depth limit it is `tooDeep`, with % for the name; if that is null, it prints at any depth.
 */
function printAs(Class, fieldsOf, { shallower = 0, tooDeep = '[%]' } = {}) {
  function print(left, options, inspect) {
    const { name } = this.constructor;
    if (left < 0 && tooDeep) return tooDeep.replace('%', name);
    return `${name} ${inspect(fieldsOf(this), { ...options, depth: options.depth === null ? null : options.depth - shallower })}`;
  }
  Object.defineProperty(Class.prototype, INSPECT, hidden(print));
}

const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object[name]]));

/** Gives a class the look of a web interface: enumerable members and a tag. It prints with the properties `shown`: see printAs(). */
function expose(Class, shown, printing) {
  const { prototype } = Class;
  for (const key of Object.getOwnPropertyNames(prototype)) if (key !== 'constructor') Object.defineProperty(prototype, key, { enumerable: true });
  Object.defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
  if (shown) printAs(Class, (object) => pick(object, shown), printing);
}

/** Without this, structuredClone would make {} of an instance. */
function refuseCloning(...classes) {
  for (const Class of classes) Object.defineProperty(Class.prototype, CLONE, hidden(() => undefined));
}

/** An instance is not data: it is no script's result, and cannot be given to a tool. */
function markAsHandles(...classes) {
  for (const Class of classes) Object.defineProperty(Class.prototype, Symbol.for('hutch.handle'), hidden(true));
}

function checkInternal(token) {
  if (token !== INTERNAL) throw require('errors').coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
}

/** Throws unless `count` arguments cover the one or two that are named. */
function needArguments(count, first, second) {
  if (count >= (second ? 2 : 1)) return;
  const named = second ? `"${first}" and "${second}" arguments` : `"${first}" argument`;
  throw require('errors').coded(TypeError, 'ERR_MISSING_ARGS', `The ${named} must be specified`);
}

function checkOptions(options) {
  if (options != null && Object(options) !== options) throw require('errors').wrongType('options', 'of type object', options);
  return options ?? {};
}

const wellFormed = (value) => `${value}`.toWellFormed();

/**
 * Gives `Class` entries(), keys(), values(), forEach() and iteration. They are live: `pairsOf` gives an instance's
 * [name, value] pairs afresh at each step. Returns the class of the iterators.
 */
function iterateAsPairs(Class, pairsOf) {
  class PairIterator extends Iterator {
    #owner;
    #choose;
    #index = 0;

    constructor(owner, choose) {
      super();
      this.#owner = owner;
      this.#choose = choose;
    }

    next() {
      const pair = pairsOf(this.#owner)[this.#index];
      if (!pair) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#choose(pair), done: false };
    }

    static ahead(iterator) {
      return pairsOf(iterator.#owner).slice(iterator.#index).map(iterator.#choose);
    }
  }
  const tag = `${Class.name} Iterator`;
  Object.defineProperty(PairIterator.prototype, 'constructor', hidden(Object));
  Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, { value: tag, configurable: true });

  Object.assign(Class.prototype, {
    entries() {
      return new PairIterator(this, (pair) => [pair[0], pair[1]]);
    },
    keys() {
      return new PairIterator(this, (pair) => pair[0]);
    },
    values() {
      return new PairIterator(this, (pair) => pair[1]);
    },
    forEach(callback, self) {
      if (typeof callback !== 'function') throw require('errors').wrongType('callback', 'of type function', callback);
      for (let i = 0, pair; (pair = pairsOf(this)[i]); i++) callback.call(self, pair[1], pair[0], this);
    },
  });
  Object.defineProperty(Class.prototype, Symbol.iterator, hidden(Class.prototype.entries));
  return PairIterator;
}

/** `pairs` with `pair` in place of the first that has its name, or else at the end, and with no other of that name. */
function withPairSet(pairs, pair) {
  const first = pairs.findIndex(([name]) => name === pair[0]);
  return first < 0 ? [...pairs, pair] : pairs.with(first, pair).filter(([name], i) => i === first || name !== pair[0]);
}

module.exports = {
  CLONE,
  INSPECT,
  INTERNAL,
  checkInternal,
  checkOptions,
  expose,
  hidden,
  iterateAsPairs,
  markAsHandles,
  needArguments,
  pick,
  printAs,
  refuseCloning,
  wellFormed,
  withPairSet,
};
