// The % placeholders of util.format.

const { classOf, proxyParts } = binding('inspect');
const { isBuiltIn } = require('inspect/names');
const { numberText } = require('inspect/primitives');

/** Whether the script, not the language, says how `value` becomes a string. */
function convertsItself(value) {
  while (value && classOf(value) === 'Proxy') value = proxyParts(value)?.[0];
  for (let link = value ?? null; link !== null; link = Object.getPrototypeOf(link)) {
    if (!['toString', Symbol.toPrimitive].some((key) => Object.hasOwn(link, key) && typeof value[key] === 'function')) continue;
    const constructor = Object.getOwnPropertyDescriptor(link, 'constructor')?.value;
    return link === value || typeof constructor !== 'function' || !isBuiltIn(constructor);
  }
  return false;
}

function json(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError && /circular/i.test(error.message)) return '[Circular]';
    throw error;
  }
}

function convert(letter, value, options, inspect) {
  const number = (n) => numberText(n, options?.numericSeparator ?? inspect.defaultOptions.numericSeparator);
  const type = typeof value;
  switch (letter) {
    case 's':
      if (type === 'number' || type === 'bigint') return number(value);
      if (type !== 'object' || value === null || convertsItself(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case 'd':
      return type === 'symbol' ? 'NaN' : number(type === 'bigint' ? value : Number(value));
    case 'i':
      return type === 'symbol' ? 'NaN' : number(type === 'bigint' ? value : parseInt(value));
    case 'f':
      return type === 'symbol' ? 'NaN' : number(parseFloat(value));
    case 'j':
      return `${json(value)}`;
    case 'o':
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case 'O':
      return inspect(value, options);
    default:
      return '';
  }
}

/** Fills values[0] from the values after it. `used` counts the template too. */
function fill(values, options, inspect) {
  let used = 1;
  const text = values[0].replace(/%([sdifjoOc%])/g, (placeholder, letter) => {
    if (letter === '%') return '%';
    return used < values.length ? convert(letter, values[used++], options, inspect) : placeholder;
  });
  return { text, used };
}

module.exports = { fill };
