// spawnSync, execSync and execFileSync.

const { now } = binding('core');
const files = binding('fs');
const tasks = binding('tasks');
const { Child, MAX_BUFFER, parseCall, spawnError } = require('child/launch');
const { dataOf } = require('fs/arguments');
const { codeOf, failed } = require('fs/errors');
const { READING, WRITING, readSome, writeSome } = require('io');

const NEEDS_AWAIT = 'waits for something that cannot happen during a synchronous call. Use `await util.promisify(exec)(command)`';

/** Feeds and drains a child until it has ended and its pipes are closed. */
class Exchange {
  output = [null, [], []];
  size = 0;
  outcome;
  problem;

  constructor(child, input, options) {
    Object.assign(this, { child, input, options, open: [...child.pipes] });
    this.deadline = options.timeout > 0 ? now() + options.timeout : 0;
  }

  close(index) {
    if (this.open[index] !== undefined) files.close(this.open[index]);
    this.open[index] = undefined;
  }

  stop(code) {
    this.problem ??= code;
    this.deadline = 0;
    if (!this.outcome) this.child.kill(this.options.killSignal);
    [0, 1, 2].forEach((index) => this.close(index));
  }

  transfer() {
    if (this.open[0] !== undefined) {
      const written = writeSome(this.open[0], this.input);
      if (failed(written) || written === this.input.length) this.close(0);
      else this.input = this.input.subarray(written);
    }
    for (const index of [1, 2]) {
      for (let chunk; this.open[index] !== undefined && (chunk = readSome(this.open[index])) !== undefined; ) {
        if (chunk === null) this.close(index);
        else this.output[index].push(chunk);
        this.size += chunk?.length ?? 0;
        if (this.size > (this.options.maxBuffer ?? MAX_BUFFER)) this.stop('ENOBUFS');
      }
    }
  }

  run() {
    for (;;) {
      this.transfer();
      this.outcome ??= this.child.outcome();
      if (this.outcome && this.open[1] === undefined && this.open[2] === undefined) return this.close(0);
      if (this.deadline && now() >= this.deadline) {
        this.stop('ETIMEDOUT');
        continue;
      }
      this.open.forEach((fd, index) => fd === undefined || tasks.watch(fd, index ? READING : WRITING));
      const result = tasks.wait(this.deadline);
      if (failed(result)) {
        this.stop(codeOf(result));
        throw Object.assign(new Error(`The command ${NEEDS_AWAIT}`), { code: codeOf(result) });
      }
    }
  }
}

function run({ argv, options }) {
  const { input, encoding } = options;
  const bytes = Buffer.from(input === undefined || input === null ? '' : dataOf(input, encoding === 'buffer' ? undefined : encoding, 'options.stdio[0]'));
  const stdio = typeof options.stdio === 'string' ? Array(3).fill(options.stdio) : [...(options.stdio ?? [])];
  if (input) stdio[0] = 'pipe';
  const child = new Child(argv, { ...options, stdio }, true);
  if (child.failure) {
    for (const fd of child.pipes) if (fd !== undefined) files.close(fd);
    return { error: spawnError(child.failure, 'spawnSync', argv), status: null, signal: null, output: null, pid: 0, stdout: undefined, stderr: undefined };
  }
  const exchange = new Exchange(child, bytes, options);
  exchange.run();
  const decode = (chunks) => (encoding && encoding !== 'buffer' ? Buffer.concat(chunks).toString(encoding) : Buffer.concat(chunks));
  const output = exchange.output.map((chunks, index) => (chunks && child.pipes[index] !== undefined ? decode(chunks) : null));
  const [status, signal] = exchange.outcome;
  const problem = exchange.problem && { error: spawnError(exchange.problem, 'spawnSync', argv) };
  return { ...problem, status, signal, output, pid: child.pid, stdout: output[1], stderr: output[2] };
}

function outputOf(call) {
  const result = run(call);
  if (!call.options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const error = result.error ?? new Error(`Command failed: ${call.command}${result.stderr?.length ? `\n${result.stderr}` : ''}`);
  throw Object.assign(error, result);
}

module.exports = {
  spawnSync: (...values) => run(parseCall(values)),
  execFileSync: (...values) => outputOf(parseCall(values)),
  execSync: (command, options) => outputOf(parseCall([command, { ...options, shell: options?.shell || true }])),
};
