// The globals of amla's scripts. This runs in the guest, where nothing is trusted: the host decides every call.

const { tools, console, process, JSON, setTimeout, setInterval, clearTimeout } = globalThis;
const nodeFs = require('node:fs');
const table = require('./tools.json');

const define = (name, value) => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true, enumerable: true });

async function toolCall(id, params) {
  const reply = tools.amla({ id: `${id}`, params: JSON.stringify(params || {}) ?? '{}' });
  const { text, error } = await reply.catch(({ message }) => ({ error: `tool call '${id}' failed: ${message}` }));
  if (error !== undefined) throw new Error(error);
  return JSON.parse(text);
}

/** JSON, with something for the values that it would refuse or show as `{}`. */
function asJson(root) {
  const ancestors = [];
  return JSON.stringify(root, function (_, value) {
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Error || value instanceof RegExp) return `${value}`;
    while (ancestors.length && ancestors.at(-1).shown !== this) ancestors.pop();
    if (ancestors.some((each) => each.value === value)) return '[Circular]';
    const shown = value instanceof Map || value instanceof Set ? [...value] : value;
    ancestors.push({ value, shown });
    return shown;
  });
}

function show(value) {
  if (typeof value === 'function') return '[Function]';
  if (typeof value === 'bigint') return `${value}n`;
  return typeof value !== 'object' || value instanceof Error || value instanceof RegExp ? String(value) : asJson(value);
}

const { log, error: logError } = console;
for (const name of ['log', 'info', 'debug']) console[name] = (...values) => log(values.map(show).join(' '));
for (const name of ['warn', 'error']) console[name] = (...values) => logError(values.map(show).join(' '));

const timers = new Map();
let lastTimer = 0;

const starter = (start) => (callback, delay, ...values) => {
  const id = ++lastTimer;
  const fire = () => {
    if (start === setTimeout) timers.delete(id);
    callback(...values);
  };
  timers.set(id, start(typeof callback === 'function' ? fire : callback, delay));
  return id;
};

function stopTimer(id) {
  clearTimeout(timers.get(id));
  timers.delete(id);
}

const isBytes = (data) => ArrayBuffer.isView(data);
const FILE_OPERATIONS = {
  readFile: (path) => nodeFs.readFileSync(path, 'utf8'),
  writeFile: (path, data) => nodeFs.writeFileSync(path, typeof data === 'string' || isBytes(data) ? data : JSON.stringify(data)),
  exists: (path) => nodeFs.existsSync(path),
  mkdir: (path, options) => void nodeFs.mkdirSync(path, options),
  readdir: (path, options) => nodeFs.readdirSync(path, options),
  unlink: (path) => (nodeFs.lstatSync(path).isDirectory() ? nodeFs.rmdirSync(path) : nodeFs.unlinkSync(path)),
  stat(path) {
    const facts = nodeFs.statSync(path);
    const isDirectory = facts.isDirectory();
    return { isDirectory, isFile: facts.isFile(), isSymbolicLink: false, modifiedAt: 0, size: isDirectory ? 0 : facts.size };
  },
};
const FILE_ERRORS = {
  __proto__: null,
  EACCES: 'Permission denied',
  EEXIST: 'Path exists',
  EISDIR: 'Not a file',
  ENOENT: 'File not found',
  ENOTDIR: 'Not a directory',
};

// Node's module, but for these seven. Given a callback, they too are Node's.
const fs = Object.create(nodeFs);
for (const [name, operate] of Object.entries(FILE_OPERATIONS)) {
  const promised = async (...values) => {
    try {
      return operate(...values) ?? null;
    } catch (error) {
      if (error.code in FILE_ERRORS) error.message = `${error.code}: ${FILE_ERRORS[error.code]}: ${values[0]}`;
      throw error;
    }
  };
  const value = (...values) => (typeof values.at(-1) === 'function' ? nodeFs[name] : promised)(...values);
  Object.defineProperty(fs, name, { value, writable: true, configurable: true, enumerable: true });
}

const EXIT_BAD_SYNTAX = 2;
const EXIT_NOT_FOUND = 127;

function shell(command) {
  return new Promise((resolve, reject) => {
    const ended = (failure, stdout, stderr) => {
      const exitCode = failure ? failure.code : 0;
      const missing = exitCode === EXIT_NOT_FOUND && /: ([^:\n]+): command not found$/m.exec(stderr);
      const mistake = exitCode === EXIT_BAD_SYNTAX && /^bash: (?:-c: )?line \d+: (syntax error.*)$/m.exec(stderr);
      if (missing || mistake) reject(new Error(missing ? `command not found: ${missing[1]}` : mistake[1]));
      else if (typeof exitCode === 'number') resolve({ exitCode, stderr, stdout });
      else reject(failure);
    };
    require('node:child_process').execFile('bash', ['-c', '--', command], { maxBuffer: Infinity }, ended).stdin.end();
  });
}

shell.exec = shell;
shell.run = async (command) => {
  const { exitCode, stderr, stdout } = await shell(command);
  if (exitCode !== 0) throw new Error(`Command failed (exit ${exitCode}): ${stderr || stdout}`);
  return stdout;
};

async function fetch(url) {
  throw new Error(`fetch '${url}' not supported in standalone mode`);
}

function Param(param) {
  const builder = (type, key) => (operand) => ({ type, param, [key]: operand });
  return {
    _param: param,
    ...Object.fromEntries(['le', 'ge', 'lt', 'gt', 'eq', 'ne'].map((type) => [type, builder(type, 'value')])),
    in_: builder('in', 'values'),
    notIn: builder('notIn', 'values'),
    startsWith: builder('startsWith', 'prefix'),
    endsWith: builder('endsWith', 'suffix'),
    contains: builder('contains', 'substring'),
  };
}

const sleep = (delay) => new Promise((resolve) => setTimeout(resolve, delay, null));

const globals = {
  fs,
  shell,
  fetch,
  Param,
  setTimeout: starter(setTimeout),
  setInterval: starter(setInterval),
  clearTimeout: stopTimer,
  clearInterval: stopTimer,
  listTools: () => Object.keys(table),
  getToolInfo: (name) => (Object.hasOwn(table, name) ? table[name] : null),
  __tools__: table,
  __amla__: { toolCall, fs: Object.assign(Object.create(fs), { readDir: fs.readdir }), shell, fetch, sleep, Param },
};
for (const [name, value] of Object.entries(globals)) define(name, value);
for (const [name, { id }] of Object.entries(table)) define(name, async (params) => toolCall(id, params));

function report(error) {
  process.exitCode = 1;
  if (!(error instanceof Error) && typeof error?.message !== 'string') return logError(show(error));
  const frames = `${error.stack}`.split('\n').filter((line) => line.startsWith('    at ') && line.includes('<input>'));
  return logError([error.name ? `${error.name}: ${error.message}` : error.message, ...frames].join('\n'));
}

/** Runs standard input as the body of an async function, and prints what that returns. */
exports.runInput = async () => {
  let main;
  try {
    main = (0, eval)(`(async function () {${nodeFs.readFileSync(0, 'utf8')}\n})`);
  } catch (error) {
    process.exitCode = 1;
    return logError(`node: ${error}`);
  }
  // A script may come back to a rejected promise at any time, so only those left at the end are failures.
  const rejected = new Map();
  process.on('unhandledRejection', (error, promise) => {
    const { constructor } = promise;
    const get = () => {
      rejected.delete(promise);
      return constructor;
    };
    rejected.set(promise, error);
    Reflect.defineProperty(promise, 'constructor', { get, configurable: true }); // `await` and `then` both read it
  });
  process.on('exit', () => rejected.forEach((error) => report(error)));
  process.on('uncaughtException', fail);
  try {
    const value = await main();
    return value === undefined ? undefined : log(typeof value === 'string' ? value : `${JSON.stringify(value)}`);
  } catch (error) {
    return fail(error);
  }
};

/** Calls under way still finish, but a timer could keep the failed script alive for good. */
function fail(error) {
  report(error);
  for (const id of timers.keys()) stopTimer(id);
}
