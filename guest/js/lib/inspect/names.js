// What an object is called: its class and its Symbol.toStringTag.

const { getPrototypeOf, getOwnPropertyDescriptor } = Object;
const LONGEST_CHAIN = 1000;

/** Whether `constructor` is one of the language's own classes. */
function isBuiltIn(constructor) {
  const { name } = constructor;
  if (!/^[A-Z]/.test(name) || !(name in globalThis) || !Function.prototype.toString.call(constructor).includes('[native code]')) return false;
  return !Object.values(require('globals')).some((names) => names.includes(name));
}

function isInstance(value, constructor) {
  try {
    return value instanceof constructor;
  } catch {
    return false;
  }
}

/** The name of the nearest named class that `value` is an instance of. */
function constructorName(value) {
  for (let link = value, steps = 0; link !== null && steps < LONGEST_CHAIN; link = getPrototypeOf(link), steps++) {
    const constructor = getOwnPropertyDescriptor(link, 'constructor')?.value;
    if (typeof constructor === 'function' && constructor.name !== '' && isInstance(value, constructor)) return String(constructor.name);
  }
  return undefined;
}

/** Empty if the tag adds nothing to the class's name, or will be listed among the properties. */
function tagOf(value, className, showHidden) {
  let tag;
  try {
    tag = value[Symbol.toStringTag];
  } catch {
    return '';
  }
  if (typeof tag !== 'string' || tag === className) return '';
  const own = getOwnPropertyDescriptor(value, Symbol.toStringTag);
  return own && (own.enumerable || showHidden) ? '' : tag;
}

/** "Map(2) [tag]". `className` is null for an object with no prototype, which goes by its `kind`. */
function title({ className, tag }, kind, size = '') {
  const name = className === null ? `[${kind}${size}: null prototype]` : className + size;
  return tag && tag !== (className ?? kind) ? `${name} [${tag}]` : name;
}

module.exports = { constructorName, isBuiltIn, isInstance, tagOf, title };
