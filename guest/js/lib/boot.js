// Gives a new realm its globals.

const core = binding('core');
const globals = require('globals');

const plain = (value) => ({ value, writable: true, configurable: true });

/** Until it is read, the name is an accessor that loads its module. */
function defineLazily(holder, name, load) {
  const settle = (value) => void Object.defineProperty(holder, name, plain(value));
  Object.defineProperty(holder, name, {
    get() {
      const value = load();
      settle(value);
      return value;
    },
    set: settle,
    configurable: true,
  });
}

for (const [module, names] of Object.entries(globals)) {
  for (const name of names) {
    defineLazily(builtins, name, () => require(module)[name]);
    defineLazily(globalThis, name, () => builtins[name]);
  }
}

// These differ from run to run, so they stay accessors until a script sets them.
for (const name of ['require', 'module', 'exports', '__filename', '__dirname']) {
  const set = (value) => void Object.defineProperty(globalThis, name, plain(value));
  Object.defineProperty(globalThis, name, { get: () => require('modules/commonjs').scope[name](), set, configurable: true });
}

require('intl/hooks');
Object.defineProperty(Math, 'random', plain(core.random));
const math = binding('math');
for (const name of Object.getOwnPropertyNames(math)) Math[name] = math[name];

// The engine does not keep these, and undefined would pass for a group that did not match. See last-match.js.
for (const name of '$1 $2 $3 $4 $5 $6 $7 $8 $9 $& input lastMatch lastParen leftContext rightContext'.split(' ')) {
  const get = () => {
    throw require('errors').unavailable(`RegExp.${name}`, 'use the result of match() or exec()');
  };
  Object.defineProperty(RegExp, name, { get, configurable: true });
}

// An error's stack is its own property in Node, which JSON.stringify(error, Object.getOwnPropertyNames(error)) relies on.
const { defineProperty } = Reflect;
const { getOwnPropertyNames: ownNames } = Object;
const { isError } = Error;
Object.assign(Object, {
  getOwnPropertyNames(object) {
    const names = ownNames(object);
    if (!isError(object)) return names;
    const hasStack = names.includes('stack') || defineProperty(object, 'stack', plain(object.stack));
    return hasStack ? ['stack', ...names.filter((name) => name !== 'stack')] : names;
  },
});

Object.defineProperties(globalThis, { global: plain(globalThis), $last: plain(undefined) });
Object.setPrototypeOf(globalThis, binding('tools').bareNames(Object.prototype));

exports.defineLazily = defineLazily;

/** What most scripts use goes into the booted image, where it costs a sandbox nothing. */
exports.preload = () => {
  for (const name of ['console', 'tools', 'setTimeout', 'clearTimeout']) void globalThis[name];
  for (const module of ['inspect', 'values', 'script/program']) require(module);
};
