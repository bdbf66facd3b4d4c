// What `process` holds for one run: its listeners, exit code, arguments and streams. And how a run ends.

const core = binding('core');
const EventEmitter = require('node/events');

let process;
let run;

function reset() {
  process._events = Object.create(null);
  process._eventsCount = 0;
  require('script/report').hooks.process = undefined;
  run = undefined;
}

function present() {
  if (run) return run;
  core.afterRun(reset);
  return (run = { values: new Map(), exitCode: undefined, warned: false, exiting: false, signals: undefined });
}

/** Returns the exit status, which a listener may have changed. */
function announceExit() {
  if (!present().exiting) {
    run.exiting = true;
    process.emit('exit', run.exitCode ?? 0);
  }
  return run.exitCode ?? 0;
}

function exit(code) {
  if (code !== undefined) process.exitCode = code;
  core.exit(announceExit());
}

/** The loop has nothing left. Returns whether the run may end. */
function atEnd(wasBusy) {
  if (process.listenerCount('beforeExit') && (wasBusy || !run.warned)) {
    run.warned = true;
    process.emit('beforeExit', run.exitCode ?? 0);
    return false;
  }
  announceExit();
  return true;
}

// For script/report.js.
const hooks = {
  /** Returns whether a listener took the error. */
  rescue(error, promise) {
    if (promise && process.emit('unhandledRejection', error, promise)) return true;
    const origin = promise ? 'unhandledRejection' : 'uncaughtException';
    if (run.exiting || run.rescuing) return false;
    run.rescuing = true;
    process.emit('uncaughtExceptionMonitor', error, origin);
    const taken = process.emit('uncaughtException', error, origin);
    run.rescuing = false;
    return taken;
  },
  fail(status) {
    if (!run.exiting) run.exitCode = status;
    return run.exiting ? status : announceExit();
  },
};

function catchSignal(name) {
  const tasks = binding('tasks');
  const { signals, signalName } = require('util/signals');
  if (!signals[name]) return;
  tasks.catchSignal(signals[name], true);
  const deliver = (number) => {
    listen();
    if (process.emit(signalName(number), signalName(number), number)) return;
    tasks.catchSignal(number, false);
    tasks.kill(tasks.pid(), number, false);
  };
  const listen = () => ((run.signals = require('io').whenTrue(tasks.takeSignal, deliver)).keepsAlive = false);
  if (!run.signals) listen();
}

function noticeListener(name) {
  present();
  require('script/report').hooks.process = hooks;
  if (name === 'exit' || name === 'beforeExit') core.wantEnd(atEnd);
  else if (typeof name === 'string' && name.startsWith('SIG')) catchSignal(name);
}

const Process = class process extends EventEmitter {
  addListener(name, listener) {
    noticeListener(name);
    return super.addListener(name, listener);
  }

  prependListener(name, listener) {
    noticeListener(name);
    return super.prependListener(name, listener);
  }
};
Process.prototype.on = Process.prototype.addListener;

function setExitCode(code) {
  const number = typeof code === 'string' && code !== '' && Number.isInteger(Number(code)) ? Number(code) : (code ?? undefined);
  present().exitCode = number === undefined ? undefined : require('errors').checkInteger(number, 'code');
  core.setExitCode(number ?? 0);
}

/** `makers` give the properties that each run has anew. */
function adopt(object, makers) {
  process = object;
  Object.defineProperty(process, 'exitCode', { get: () => run?.exitCode, set: setExitCode, enumerable: true });
  for (const [name, make] of Object.entries(makers)) {
    const set = (value) => present().values.set(name, value);
    const get = () => (run?.values.has(name) ? run.values : set(make())).get(name);
    Object.defineProperty(process, name, { get, set, enumerable: true, configurable: true });
  }
}

module.exports = { Process, adopt, exit };
