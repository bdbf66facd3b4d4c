// spawn, exec and execFile.

const { Child, MAX_BUFFER, parseCall, spawnError } = require('child/launch');
const { AbortError, coded, onAbort } = require('errors');
const { afterIo, whenTrue } = require('io');
const EventEmitter = require('node/events');
const { PipeReader, PipeWriter } = require('stream/pipes');

class ChildProcess extends EventEmitter {
  exitCode = null;
  signalCode = null;
  killed = false;
  connected = false;
  #child;
  #watcher;
  #unfinished = 1;

  constructor({ argv, options }) {
    super();
    this.#child = new Child(argv, options);
    Object.assign(this, { pid: this.#child.pid, spawnfile: argv[0], spawnargs: argv });
    this.stdio = this.#child.pipes.map((fd, index) => (fd === undefined ? null : index ? new PipeReader(fd) : new PipeWriter(fd)));
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    for (const stream of [this.stdout, this.stderr]) {
      if (!stream) continue;
      this.#unfinished++;
      stream.once('close', () => this.#finishPart()).read(0);
    }
    if (this.#child.failure) {
      const error = spawnError(this.#child.failure, 'spawn', argv);
      process.nextTick(() => this.#end([error.errno, null], error));
      return;
    }
    process.nextTick(() => this.emit('spawn'));
    this.#watcher = whenTrue(() => this.#child.outcome(), (outcome) => this.#end(outcome));
    this.#limit(options);
  }

  #limit({ timeout, signal, killSignal }) {
    const timer = timeout > 0 ? setTimeout(() => this.kill(killSignal), timeout) : undefined;
    const abort = () => this.kill(killSignal) && this.emit('error', new AbortError(signal));
    if (signal?.aborted) process.nextTick(abort);
    const forgetSignal = onAbort(signal, abort);
    this.once('exit', () => {
      clearTimeout(timer);
      forgetSignal();
    });
  }

  #end(outcome, error) {
    [this.exitCode, this.signalCode] = outcome;
    this.#watcher = undefined;
    this.stdin?.destroy();
    if (error) this.emit('error', error);
    else this.emit('exit', ...outcome);
    // Output that nobody reads would keep "close" from ever coming.
    afterIo(() => [this.stdout, this.stderr].forEach((stream) => stream?.readableFlowing === null && !stream.listenerCount('readable') && stream.resume()));
    this.#finishPart();
  }

  #finishPart() {
    if (--this.#unfinished === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  kill(signal) {
    const sent = this.#watcher !== undefined && this.#child.kill(signal);
    this.killed ||= sent;
    return sent;
  }

  ref() {
    if (this.#watcher) this.#watcher.keepsAlive = true;
  }

  unref() {
    if (this.#watcher) this.#watcher.keepsAlive = false;
  }

  [Symbol.dispose]() {
    this.kill();
  }
}

function collect({ argv, command, options, callback }) {
  const { encoding = 'utf8', maxBuffer = MAX_BUFFER } = options;
  const child = new ChildProcess({ argv, options: { ...options, stdio: 'pipe' } });
  const asText = Buffer.isEncoding(encoding);
  let failure;
  let reported = false;

  const gather = (name) => {
    const chunks = [];
    let size = 0;
    if (asText) child[name].setEncoding(encoding);
    child[name].on('data', (chunk) => {
      chunks.push(chunk.slice(0, Math.max(maxBuffer - size, 0)));
      if ((size += chunk.length) <= maxBuffer) return;
      failure ??= coded(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      child.kill(options.killSignal);
    });
    return () => (asText ? chunks.join('') : Buffer.concat(chunks));
  };
  const [stdout, stderr] = [gather('stdout'), gather('stderr')];

  function report(code, signal) {
    if (reported) return;
    reported = true;
    if (code !== 0) failure ??= Object.assign(new Error(`Command failed: ${command}\n${stderr()}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd: command }) : null, stdout(), stderr());
  }

  return child.on('close', report).on('error', (error) => {
    failure = error;
    report();
  });
}

function exec(command, ...rest) {
  const callback = typeof rest.at(-1) === 'function' ? rest.pop() : undefined;
  const options = typeof rest[0] === 'string' ? { encoding: rest[0] } : rest[0];
  return collect({ ...parseCall([command, { ...options, shell: options?.shell || true }]), callback });
}

module.exports = { ChildProcess, exec, execFile: (...values) => collect(parseCall(values)), spawn: (...values) => new ChildProcess(parseCall(values)) };
