// Starts a child process. The synchronous and the asynchronous functions of node:child_process share this.

const files = binding('fs');
const tasks = binding('tasks');
const { checkType, wrongValue } = require('errors');
const { flagsOf, pathOf } = require('fs/arguments');
const { check, codeOf, errnoOf, failed } = require('fs/errors');
const { signalName, signalNumber } = require('util/signals');

const SIGNAL_STATUS = 128;

/** Sorts out (file, args, options, callback), of which all but the first may be left out. */
function parseCall([file, ...rest]) {
  if (!checkType(file, 'file', 'string')) throw wrongValue('file', file, 'cannot be empty');
  const callback = typeof rest.at(-1) === 'function' ? rest.pop() : undefined;
  const args = Array.isArray(rest[0]) || rest[0] === undefined || rest[0] === null ? (rest.shift() ?? []).map(String) : [];
  const options = { ...checkType(rest[0] ?? {}, 'options', 'object') };
  const command = [file, ...args].join(' ');
  if (command.includes('\0')) throw wrongValue('args', command, 'must be a string without null bytes');
  const argv = options.shell ? [typeof options.shell === 'string' ? options.shell : '/bin/sh', '-c', command] : [file, ...args];
  return { argv, command, options, callback };
}

function spawnError(code, verb, [path, ...spawnargs]) {
  return Object.assign(new Error(`${verb} ${path} ${code}`), { errno: errnoOf(code), code, syscall: `${verb} ${path}`, path, spawnargs });
}

/** The child's descriptor for one entry of `stdio`, our end of it if it is a pipe, and whether to close the first. */
function connect(how, fd) {
  const given = how === 'inherit' ? fd : typeof how === 'number' ? how : how?.fd;
  if (typeof given === 'number') return { theirs: given };
  if (how === 'ignore') return { theirs: check(files.open('/dev/null', flagsOf('r+'), 0), 'open'), owned: true };
  if (how !== 'pipe' && how !== 'overlapped' && how !== undefined && how !== null) {
    throw wrongValue('stdio', how, "must be 'pipe', 'inherit', 'ignore' or a file descriptor");
  }
  const [reader, writer] = check(tasks.pipe(), 'pipe');
  return fd === 0 ? { theirs: reader, ours: writer, owned: true } : { theirs: writer, ours: reader, owned: true };
}

const packed = (words) => words.map((word) => `${word}\0`).join('');

class Child {
  /** Our end of each standard stream that is a pipe. */
  pipes = [];
  pid;
  /** The code of the error, if it could not start. */
  failure;
  #sent;

  constructor(argv, { stdio = 'pipe', env = process.env, cwd }, isSynchronous) {
    const wanted = typeof stdio === 'string' ? [stdio, stdio, stdio] : stdio;
    if (wanted.length > 3) throw require('errors').unavailable('A fourth entry in `stdio`');
    const variables = [];
    for (const name in env) if (env[name] !== undefined) variables.push(`${name}=${env[name]}`);
    if (variables.some((entry) => entry.includes('\0'))) throw wrongValue('options.env', env, 'must hold strings without null bytes');
    const folder = cwd ? require('node/path').resolve(pathOf(cwd, 'options.cwd')) : files.cwd();
    const ends = [0, 1, 2].map((fd) => connect(wanted[fd], fd));
    const pid = tasks.spawn(packed(argv), packed(variables), folder, ...ends.map((end) => end.theirs), isSynchronous);
    for (const end of ends) if (end.owned) files.close(end.theirs);
    this.pipes = ends.map((end) => end.ours);
    if (failed(pid)) this.failure = codeOf(pid);
    else this.pid = pid;
  }

  kill(signal = 'SIGTERM') {
    const number = signalNumber(signal);
    this.#sent = number;
    return tasks.kill(this.pid, number, true) === 0;
  }

  /** [exit code, signal] once it has ended. It gives that only once. */
  outcome() {
    const status = tasks.reap(this.pid);
    if (status === undefined) return undefined;
    return status === SIGNAL_STATUS + this.#sent ? [null, signalName(this.#sent)] : [status, null];
  }
}

module.exports = { Child, MAX_BUFFER: 1024 * 1024, parseCall, spawnError };
