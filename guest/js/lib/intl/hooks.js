// Puts methods that know locales in place of the engine's. They load nothing until they are called.

let loaded;
const methods = () => (loaded ??= require('intl/methods'));

function install(prototype, replacements) {
  for (const name in replacements) Object.defineProperty(prototype, name, { value: replacements[name], writable: true, configurable: true });
}

install(String.prototype, {
  localeCompare(that, locales = undefined, options = undefined) {
    return (loaded ?? methods()).compare(this, that, locales, options);
  },
  toLocaleLowerCase(locales = undefined) {
    return require('intl/case').lower(this, locales);
  },
  toLocaleUpperCase(locales = undefined) {
    return require('intl/case').upper(this, locales);
  },
});

for (const { prototype } of [Number, BigInt]) {
  const { valueOf } = prototype;
  install(prototype, {
    toLocaleString(locales = undefined, options = undefined) {
      return methods().formatNumber(valueOf.call(this), locales, options);
    },
  });
}

install(Date.prototype, {
  toLocaleString(locales = undefined, options = undefined) {
    return methods().formatDate(this, locales, options, 'all');
  },
  toLocaleDateString(locales = undefined, options = undefined) {
    return methods().formatDate(this, locales, options, 'date');
  },
  toLocaleTimeString(locales = undefined, options = undefined) {
    return methods().formatDate(this, locales, options, 'time');
  },
  toTemporalInstant() {
    return require('packages/temporal').toTemporalInstant.call(this);
  },
});

install(Array.prototype, {
  toLocaleString(locales = undefined, options = undefined) {
    return methods().formatItems(this, Math.trunc(+this.length), locales, options);
  },
});

const typedArrays = Object.getPrototypeOf(Uint8Array.prototype);
const { keys } = typedArrays;
const lengthOf = Object.getOwnPropertyDescriptor(typedArrays, 'length').get;
install(typedArrays, {
  toLocaleString(locales = undefined, options = undefined) {
    keys.call(this); // throws for what is no typed array, or is detached
    return methods().formatItems(this, lengthOf.call(this), locales, options);
  },
});
