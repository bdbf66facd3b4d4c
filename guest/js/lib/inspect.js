// util.inspect and util.format.

const { colors, styles, paint, plain } = require('inspect/colors');
const { Printer, CUSTOM } = require('inspect/printer');

const defaults = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});

/** Also takes the old form, inspect(value, showHidden, depth, colors). */
function inspect(value, given) {
  const options = { stylize: plain, ...defaults };
  if (arguments[2] !== undefined) options.depth = arguments[2];
  if (arguments[3] !== undefined) options.colors = arguments[3];
  if (typeof given === 'boolean') options.showHidden = given;
  else if (given) Object.assign(options, given);
  if (options.colors) options.stylize = paint;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Printer(options, inspect).print(value, 0);
}

Object.assign(inspect, { custom: CUSTOM, colors, styles });
Object.defineProperty(inspect, 'defaultOptions', {
  get: () => defaults,
  set(options) {
    if (options === null || typeof options !== 'object') throw new TypeError('The "options" argument must be of type object');
    Object.assign(defaults, options);
  },
});

function formatWithOptions(options, ...values) {
  const [first] = values;
  let parts = [];
  let used = 0;
  if (typeof first === 'string' && values.length > 1 && first.includes('%')) {
    const filled = require('inspect/placeholders').fill(values, options, inspect);
    parts = [filled.text];
    used = filled.used;
  }
  for (let i = used; i < values.length; i++) parts.push(typeof values[i] === 'string' ? values[i] : inspect(values[i], options));
  return parts.join(' ');
}

function format(...values) {
  return formatWithOptions(undefined, ...values);
}

module.exports = { inspect, format, formatWithOptions };
