// Between Node's streams and the web's.

const { Readable, Writable, promises } = require('node/stream');

function readableFromWeb(stream, options) {
  const reader = stream.getReader();
  return new Readable({
    ...options,
    read() {
      reader.read().then(({ value, done }) => this.push(done ? null : value), (error) => this.destroy(error));
    },
    destroy(error, done) {
      reader.cancel(error).then(() => done(error), () => done(error));
    },
  });
}

function readableToWeb(stream) {
  const chunks = stream[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { value, done } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.isBuffer(value) && !stream.readableObjectMode ? new Uint8Array(value) : value);
    },
    cancel: () => void stream.destroy(),
  });
}

function writableFromWeb(stream, options) {
  const writer = stream.getWriter();
  return new Writable({
    ...options,
    write: (chunk, encoding, done) => void writer.write(chunk).then(() => done(), done),
    final: (done) => void writer.close().then(() => done(), done),
    destroy: (error, done) => (error ? void writer.abort(error).then(() => done(error), () => done(error)) : done()),
  });
}

function writableToWeb(stream) {
  let finished;
  return new WritableStream({
    start(controller) {
      finished = promises.finished(stream, { readable: false });
      finished.catch((error) => controller.error(error));
    },
    write: (chunk) => new Promise((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve()))),
    close() {
      stream.end();
      return finished;
    },
    abort: (reason) => void stream.destroy(reason),
  });
}

module.exports = { readableFromWeb, readableToWeb, writableFromWeb, writableToWeb };
