// process.stdout and process.stderr. A write is complete when it returns, so they need no buffer, and no node:stream.

const core = binding('core');
const { sinks } = require('console');
const EventEmitter = require('node/events');
const { nextTick } = require('timers');

class WriteStream extends EventEmitter {
  writable = true;
  writableEnded = false;
  writableFinished = false;
  writableLength = 0;
  writableHighWaterMark = 65536;
  writableNeedDrain = false;
  destroyed = false;
  #encoding;

  constructor(fd) {
    super();
    this.fd = fd;
  }

  write(chunk, encoding, callback = encoding) {
    const named = typeof encoding === 'string' ? encoding : this.#encoding;
    const isText = typeof chunk === 'string';
    if (!isText && !ArrayBuffer.isView(chunk)) {
      if (chunk === null) throw require('errors').coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
      throw require('errors').wrongType('chunk', 'of type string or an instance of Buffer, TypedArray, or DataView', chunk);
    }
    const result = core.write(this.fd, isText && !named ? chunk : require('fs/arguments').dataOf(chunk, named));
    const error = result < 0 ? require('fs/errors').systemError(require('fs/errors').codeOf(result), 'write') : null;
    if (typeof callback === 'function') nextTick(callback, error);
    if (error) nextTick(() => this.emit('error', error));
    return true;
  }

  /** As in Node, the descriptor stays open. */
  end(...values) {
    if (typeof values.at(-1) === 'function') this.once('finish', values.pop());
    if (values[0] !== undefined && values[0] !== null) this.write(...values);
    nextTick(() => ['finish', 'close'].forEach((name) => this.emit(name)));
    return this;
  }

  setDefaultEncoding(encoding) {
    this.#encoding = encoding;
    return this;
  }

  setEncoding() {
    return this;
  }

  destroy() {
    return this;
  }

  cork() {}

  uncork() {}
}

/** The console writes through the stream from now on, so that a script may replace its `write`. */
exports.open = (fd) => {
  const stream = new WriteStream(fd);
  const name = fd === 1 ? 'out' : 'err';
  const direct = sinks[name];
  core.afterRun(() => (sinks[name] = direct));
  sinks[name] = (text) => stream.write(text);
  return stream;
};
