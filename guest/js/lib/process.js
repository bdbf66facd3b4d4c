// The `process` object. It outlives a run; what belongs to one run is in process/life.js.

const core = binding('core');
const files = binding('fs');
const tasks = binding('tasks');
const EventEmitter = require('node/events');
const life = require('process/life');

const errors = () => require('errors');
const NODE_VERSION = '26.0.0'; // whose behaviour this follows
const EXEC_PATH = '/usr/bin/node';
const ADDRESS_SPACE = 2 ** 32;
const USER = 1000;

function makeEnv() {
  const variables = {};
  for (const entry of tasks.environment()) variables[entry.slice(0, entry.indexOf('='))] = entry.slice(entry.indexOf('=') + 1);
  // Date reads the task's own TZ, which lasts only for the run.
  const { TZ } = variables;
  const setZone = (zone) => {
    tasks.setVariable('TZ', zone);
    core.afterRun(() => (TZ === undefined ? delete variables.TZ : (variables.TZ = TZ)));
  };
  return new Proxy(variables, {
    set(_, name, value) {
      if (name === 'TZ') setZone(`${value}`);
      return Reflect.set(variables, name, `${value}`);
    },
    deleteProperty(_, name) {
      if (name === 'TZ') setZone(undefined);
      return delete variables[name];
    },
  });
}

let lastNanoseconds = 0n;

/** The clock counts whole milliseconds. Still, no two readings are the same. */
function nanoseconds() {
  const now = BigInt(Math.round(performance.now() * 1000)) * 1000n;
  return (lastNanoseconds = now > lastNanoseconds ? now : lastNanoseconds + 1n);
}

function hrtime([seconds, rest] = [0, 0]) {
  const passed = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
  return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
}
hrtime.bigint = nanoseconds;

function memoryUsage() {
  const [allocated, used] = tasks.memory();
  return { rss: allocated, heapTotal: allocated, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => memoryUsage().rss;

function chdir(folder) {
  const before = files.cwd();
  require('fs/errors').check(files.chdir(errors().checkType(folder, 'directory', 'string')), 'chdir', before, folder);
}

function emitWarning(warning, options, code) {
  const { type = 'Warning', detail, ...rest } = typeof options === 'object' ? options : { type: options, code };
  if (typeof warning === 'string') warning = Object.assign(new Error(warning), { name: type }, rest.code && { code: rest.code }, detail && { detail });
  else if (!(warning instanceof Error)) throw errors().wrongType('warning', 'of type string or an instance of Error', warning);
  process.nextTick(() => {
    const label = warning.code ? `[${warning.code}] ` : '';
    core.write(2, `(node:${process.pid}) ${label}${warning.name}: ${warning.message}\n${warning.detail ? `${warning.detail}\n` : ''}`);
    process.emit('warning', warning);
  });
}

function kill(pid, signal = 'SIGTERM') {
  const { codeOf, errnoOf } = require('fs/errors');
  const result = tasks.kill(errors().checkInteger(pid, 'pid'), require('util/signals').signalNumber(signal), false);
  if (result < 0) throw Object.assign(new Error(`kill ${codeOf(result)}`), { errno: errnoOf(codeOf(result)), code: codeOf(result), syscall: 'kill' });
  return true;
}

function loadEnvFile(path = '.env') {
  for (const [name, value] of Object.entries(require('util/parse-env')(require('fs/contents').readFile(path, 'utf8')))) process.env[name] ??= value;
}

function getBuiltinModule(request) {
  const name = require('modules/commonjs').builtinName(errors().checkType(request, 'id', 'string'));
  return name && require(name);
}

const process = Object.setPrototypeOf(new EventEmitter(), life.Process.prototype);

Object.assign(process, {
  title: 'node',
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  release: { name: 'node' },
  features: { typescript: 'transform', require_module: true },
  arch: 'wasm32',
  platform: 'linux',
  argv0: 'node',
  execPath: EXEC_PATH,
  env: makeEnv(),
  ppid: 1,
  abort: () => core.exit(134),
  availableMemory: () => ADDRESS_SPACE - memoryUsage().rss,
  chdir,
  constrainedMemory: () => 0,
  cpuUsage: (before) => ({ user: Math.round(performance.now() * 1000) - (before?.user ?? 0), system: 0 }),
  cwd: () => files.cwd(),
  emitWarning,
  exit: life.exit,
  getBuiltinModule,
  getuid: () => USER,
  geteuid: () => USER,
  getgid: () => USER,
  getegid: () => USER,
  hrtime,
  kill,
  loadEnvFile,
  memoryUsage,
  nextTick: require('timers').nextTick,
  umask: (mask) => files.umask(mask === undefined ? -1 : require('fs/arguments').modeOf(mask)),
  uptime: () => performance.now() / 1000,
});
Object.defineProperty(process, 'pid', { get: tasks.pid, enumerable: true, configurable: true });
Object.defineProperty(process, Symbol.toStringTag, { value: 'process', writable: true, configurable: true });

const launch = () => require('modules/commonjs').current();
life.adopt(process, {
  argv: () => [EXEC_PATH, ...launch().argv],
  execArgv: () => [...launch().execArgv],
  mainModule: () => launch().require.main,
  stdin: () => new (require('stream/pipes').PipeReader)(0),
  stdout: () => require('process/output').open(1),
  stderr: () => require('process/output').open(2),
});

module.exports = { process };
