// The Console class and the global console. Printing plain strings and numbers loads no other module.

const { write } = binding('core');

/** The line for values that need no inspection, or undefined. */
function plainLine(values) {
  let line = '';
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const type = typeof value;
    if (type === 'string') {
      if (i === 0 && values.length > 1 && value.includes('%')) return undefined;
    } else if (type === 'number' ? value === 0 && 1 / value < 0 : type !== 'boolean' && value !== undefined && value !== null) {
      return undefined;
    }
    line += i ? ` ${value}` : value;
  }
  return line;
}

function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(3)}s`;
  const hours = Math.floor(ms / 3600000);
  const minutes = Math.floor(ms / 60000) % 60;
  const seconds = ((ms % 60000) / 1000).toFixed(3).padStart(6, '0');
  return hours ? `${hours}:${`${minutes}`.padStart(2, '0')}:${seconds} (h:mm:ss.mmm)` : `${minutes}:${seconds} (m:ss.mmm)`;
}

/** Gives `self` the methods of a console. They work detached from it. `out` and `err` take text. */
function equip(self, out, err, { inspectOptions, groupIndentation = 2 }) {
  const counts = new Map();
  const timers = new Map();
  let indent = '';

  const format = (values) => (inspectOptions ? undefined : plainLine(values)) ?? require('inspect').formatWithOptions(inspectOptions, ...values);
  const print = (to, text) => to(indent ? `${indent}${text.replaceAll('\n', `\n${indent}`)}\n` : `${text}\n`);
  const complain = (message) => err(`Warning: ${message}\n`);

  function group(...values) {
    if (values.length) self.log(...values);
    indent += ' '.repeat(groupIndentation);
  }

  function report(method, label, values) {
    if (timers.has(label)) self.log('%s: %s', label, duration(performance.now() - timers.get(label)), ...values);
    else complain(`No such label '${label}' for console.${method}()`);
  }

  return Object.assign(self, {
    log: (...values) => void print(out, format(values)),
    info: (...values) => void print(out, format(values)),
    debug: (...values) => void print(out, format(values)),
    warn: (...values) => void print(err, format(values)),
    error: (...values) => void print(err, format(values)),
    dir(value, options) {
      print(out, require('inspect').inspect(value, { customInspect: false, ...inspectOptions, ...options }));
    },
    time(label = 'default') {
      if (timers.has(`${label}`)) complain(`Label '${label}' already exists for console.time()`);
      else timers.set(`${label}`, performance.now());
    },
    timeEnd(label = 'default') {
      report('timeEnd', `${label}`, []);
      timers.delete(`${label}`);
    },
    timeLog(label = 'default', ...values) {
      report('timeLog', `${label}`, values);
    },
    trace: function trace(...values) {
      const place = {};
      Error.captureStackTrace(place, trace);
      const frames = `${place.stack}`.split('\n').filter((line) => line.startsWith('    at '));
      self.error([values.length ? `Trace: ${format(values)}` : 'Trace', ...frames].join('\n'));
    },
    assert(holds, ...values) {
      if (holds) return;
      if (typeof values[0] === 'string') self.warn(`Assertion failed: ${values[0]}`, ...values.slice(1));
      else self.warn('Assertion failed', ...values);
    },
    // Output is never a terminal, so there is no screen to clear.
    clear() {},
    count(label = 'default') {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      self.log(`${label}: ${count}`);
    },
    countReset(label = 'default') {
      if (!counts.delete(`${label}`)) complain(`Count for '${label}' does not exist`);
    },
    group,
    groupEnd() {
      indent = indent.slice(0, Math.max(indent.length - groupIndentation, 0));
    },
    table(data, columns) {
      if (columns !== undefined && !Array.isArray(columns)) throw argumentError('The "properties" argument must be an instance of Array', 'ERR_INVALID_ARG_TYPE');
      self.log(typeof data === 'object' && data !== null ? require('console/table').table(data, columns, inspectOptions) : data);
    },
    dirxml: (...values) => void print(out, format(values)),
    groupCollapsed: (...values) => group(...values),
  });
}

function argumentError(message, code) {
  return Object.assign(new TypeError(message), { code });
}

/** Takes (stdout, stderr), or one object of options. */
function Console(first, second) {
  const options = typeof first?.write === 'function' ? { stdout: first, stderr: second } : { ...first };
  const { stdout, stderr = stdout } = options;
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    if (typeof stream?.write !== 'function') throw argumentError(`Console expects a writable stream instance for ${name}`, 'ERR_CONSOLE_WRITABLE_STREAM');
  }
  if (options.colorMode === true) options.inspectOptions = { colors: true, ...options.inspectOptions };
  return equip(new.target ? this : Object.create(Console.prototype), (text) => stdout.write(text), (text) => stderr.write(text), options);
}

// Where the global console's text goes. `process` puts its streams here, so that a script may replace their `write`.
const sinks = { out: (text) => write(1, text), err: (text) => write(2, text) };

const console = equip({}, (text) => sinks.out(text), (text) => sinks.err(text), {});
// The last three only act under a debugger.
Object.assign(console, { Console, profile() {}, profileEnd() {}, timeStamp() {} });
Object.defineProperty(console, Symbol.toStringTag, { value: 'console', configurable: true });
Object.defineProperty(Console, Symbol.hasInstance, { value: (value) => value === console || Object.prototype.isPrototypeOf.call(Console.prototype, value) });

module.exports = { Console, console, sinks };
