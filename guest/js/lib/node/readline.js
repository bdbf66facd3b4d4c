// node:readline. Nothing here is a terminal, so there is no line editing.

const EventEmitter = require('node/events');
const { checkType, coded, lacks, lazily, onAbort, wrongType } = require('errors');

const LINE_END = /\r\n|[\n\r\u2028\u2029]/;
const RARE_LINE_END = /[\r\u2028\u2029]/;
// An iteration pauses the input while this many lines wait.
const MOST_WAITING = 1024;

class Interface extends EventEmitter {
  #prompt;
  #partial = '';
  #afterReturn = false;
  #decoder;
  #answer;
  #lines;

  constructor(first, second) {
    super();
    const { input, output, prompt = '> ', signal } = first?.input ? first : { input: first, output: second };
    if (typeof input?.on !== 'function') throw wrongType('input', 'a readable stream', input);
    Object.assign(this, { input, output, terminal: false, line: '' });
    this.#prompt = prompt;
    const handlers = Object.entries({ data: (chunk) => this.#take(chunk), end: () => this.#finish(), error: (error) => this.emit('error', error) });
    for (const [name, handler] of handlers) input.on(name, handler);
    this.once('close', () => handlers.forEach(([name, handler]) => input.removeListener(name, handler)));
    if (signal?.aborted) process.nextTick(() => this.close());
    else this.once('close', onAbort(signal, () => this.close()));
    input.resume();
  }

  #take(chunk) {
    let text = typeof chunk === 'string' ? chunk : (this.#decoder ??= new (require('node/string_decoder').StringDecoder)()).write(chunk);
    if (!text) return;
    if (this.#afterReturn && text[0] === '\n') text = text.slice(1);
    this.#afterReturn = text.endsWith('\r');
    const lines = text.split(RARE_LINE_END.test(text) ? LINE_END : '\n');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit('line', line);
    }
  }

  #finish() {
    if (this.#partial) this.emit('line', this.#partial);
    this.close();
  }

  #checkOpen() {
    if (this.closed) throw coded(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    if (this.paused) this.resume();
    this.output?.write(this.#prompt);
  }

  question(query, options, callback = options) {
    this.#checkOpen();
    checkType(callback, 'callback', 'function');
    if (options?.signal?.aborted || this.#answer) return;
    const forgetSignal = onAbort(options?.signal, () => (this.#answer = undefined));
    this.#answer = (line) => {
      forgetSignal();
      callback(line);
    };
    if (this.paused) this.resume();
    this.output?.write(query);
  }

  write(text) {
    this.#checkOpen();
    if (this.paused) this.resume();
    this.#take(text);
  }

  pause() {
    if (this.paused) return this;
    this.input.pause();
    this.paused = true;
    this.emit('pause');
    return this;
  }

  resume() {
    this.#checkOpen();
    if (!this.paused) return this;
    this.input.resume();
    this.paused = false;
    this.emit('resume');
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit('close');
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    if (this.#lines) return this.#lines;
    const push = (line) => {
      lines.push(line);
      if (lines.size > MOST_WAITING) this.pause();
    };
    const fail = (error) => lines.fail(error);
    const lines = new (require('util/event-queue'))(() => this.off('line', push).off('error', fail), () => this.closed || this.resume());
    this.on('line', push).on('error', fail).on('close', () => lines.end());
    return (this.#lines = lines);
  }
}

Interface.prototype.question[Symbol.for('nodejs.util.promisify.custom')] = function question(query, options) {
  return require('node/readline/promises').Interface.prototype.question.call(this, query, options);
};

function control(stream, sequence, callback) {
  if (stream && sequence) return stream.write(sequence, callback);
  if (callback) process.nextTick(callback, null);
  return true;
}

const move = (count, forward, back) => (count ? `\x1b[${Math.abs(count)}${count > 0 ? forward : back}` : '');

Object.assign(exports, {
  Interface,
  createInterface: (input, output) => new Interface(input, output),
  clearLine: (stream, direction, callback) => control(stream, `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`, callback),
  clearScreenDown: (stream, callback) => control(stream, '\x1b[0J', callback),
  cursorTo: (stream, x, y, callback) => (typeof y === 'number' ? control(stream, `\x1b[${y + 1};${x + 1}H`, callback) : control(stream, `\x1b[${x + 1}G`, y ?? callback)),
  moveCursor: (stream, dx, dy, callback) => control(stream, move(dx, 'C', 'D') + move(dy, 'B', 'A'), callback),
});
lazily(exports, { promises: () => require('node/readline/promises') });
lacks(exports, 'readline', ['emitKeypressEvents'], 'there is no terminal');
