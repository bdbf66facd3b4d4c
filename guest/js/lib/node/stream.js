// node:stream: the package readable-stream, brought up to Node 26.

const { Stream, promises } = require('packages/readable-stream');
const { Readable, Writable, Duplex } = Stream;

Stream.setDefaultHighWaterMark(false, 65536);

// With no size, Node 26's read() gives bytes one chunk at a time, where the package's joins all that wait.
const readJoined = Readable.prototype.read;
Readable.prototype.read = function read(size) {
  const { buffer, objectMode, decoder } = this._readableState;
  return readJoined.call(this, size === undefined && buffer.length > 1 && !objectMode && !decoder ? buffer.first().length : size);
};

const web = () => require('stream/web-adapters');
Readable.fromWeb = (stream, options) => web().readableFromWeb(stream, options);
Readable.toWeb = (stream) => web().readableToWeb(stream);
Writable.fromWeb = (stream, options) => web().writableFromWeb(stream, options);
Writable.toWeb = (stream) => web().writableToWeb(stream);
Duplex.fromWeb = (pair, options) => Duplex.from({ readable: Readable.fromWeb(pair.readable, options), writable: Writable.fromWeb(pair.writable, options) });
Duplex.toWeb = (stream) => ({ readable: Readable.toWeb(stream), writable: Writable.toWeb(stream) });

function duplexPair(options) {
  const side = (other) =>
    new Duplex({
      ...options,
      read() {},
      write(chunk, encoding, done) {
        sides[other].push(chunk);
        process.nextTick(done);
      },
      final(done) {
        sides[other].push(null);
        done();
      },
    });
  const sides = [side(1), side(0)];
  return sides;
}

module.exports = Object.assign(Stream, { duplexPair });
Object.defineProperty(Stream, 'promises', { value: promises, enumerable: true });
