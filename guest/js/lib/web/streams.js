// The Streams Standard's classes: the polyfill's, made to print and to fail as Node's do.
// This reads some of the polyfill's private fields, which tests/cases/web/streams.js.test would notice changing.

const streams = require('packages/web-streams');
const { pick, printAs, refuseCloning } = require('web/interface');

const { ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader, ReadableStreamDefaultController, ReadableByteStreamController } = streams;
const { WritableStream, WritableStreamDefaultWriter, TransformStream, TransformStreamDefaultController } = streams;

const NODE_WORDING = [
  [/locked for exclusive reading|locked ReadableStream|already has a reader/, 'ReadableStream is locked'],
  [/locked for exclusive writing|locked WritableStream|already has a writer/, 'WritableStream is locked'],
  [/not in a state that permits (close|enqueue)|stream is closed or draining|has already been closed/, 'Controller is already closed'],
  [/closing or closed and cannot be written to|already-closing stream/, 'WritableStream is closed'],
  [/using a released reader/, 'The reader is not attached to a stream'],
  [/using a released writer/, 'Writer is not bound to a WritableStream'],
];

function rethrow(error) {
  const wording = error instanceof TypeError && !error.code && NODE_WORDING.find(([pattern]) => pattern.test(error.message));
  throw wording ? require('errors').coded(TypeError, 'ERR_INVALID_STATE', `Invalid state: ${wording[1]}`) : error;
}

/** `adjust` is applied to what the methods return. */
function adapt({ prototype }, names, adjust) {
  for (const name of names) {
    const method = prototype[name];
    prototype[name] = {
      [name](...given) {
        try {
          return adjust(method.apply(this, given));
        } catch (error) {
          return rethrow(error);
        }
      },
    }[name];
  }
}

const asItIs = (value) => value;
const rewordingFailure = (promise) => promise.then(undefined, rethrow);
const withDoneFirst = (promise) => promise.then(({ done, value }) => ({ done, value }), rethrow);

adapt(ReadableStream, ['getReader', 'pipeThrough', 'tee', 'values'], asItIs);
adapt(ReadableStream, ['cancel', 'pipeTo'], rewordingFailure);
adapt(ReadableStreamDefaultReader, ['read'], withDoneFirst);
adapt(ReadableStreamDefaultController, ['close', 'enqueue'], asItIs);
adapt(ReadableByteStreamController, ['close', 'enqueue'], asItIs);
adapt(WritableStream, ['getWriter'], asItIs);
adapt(WritableStream, ['abort', 'close'], rewordingFailure);
adapt(WritableStreamDefaultWriter, ['close', 'write'], rewordingFailure);
ReadableStream.prototype[Symbol.asyncIterator] = ReadableStream.prototype.values;

printAs(ReadableStream, (stream) => ({
  locked: stream.locked,
  state: stream._state,
  supportsBYOB: stream._readableStreamController instanceof ReadableByteStreamController,
}));
printAs(ReadableStreamDefaultReader, (reader) => ({ stream: reader._ownerReadableStream, readRequests: reader._readRequests.length, close: reader.closed }));
printAs(ReadableStreamBYOBReader, (reader) => ({ stream: reader._ownerReadableStream, readIntoRequests: reader._readIntoRequests.length, close: reader.closed }));
printAs(WritableStream, (stream) => ({ locked: stream.locked, state: stream._state }));
printAs(WritableStreamDefaultWriter, (writer) => ({ stream: writer._ownerWritableStream, close: writer.closed, ...pick(writer, ['ready', 'desiredSize']) }));
printAs(TransformStream, (stream) => ({ readable: stream.readable, writable: stream.writable, backpressure: stream._backpressure }));
printAs(streams.WritableStreamDefaultController, (controller) => ({ stream: controller._controlledWritableStream }));
printAs(TransformStreamDefaultController, (controller) => ({ stream: controller._controlledTransformStream }));
for (const Class of [ReadableStreamDefaultController, ReadableByteStreamController]) printAs(Class, () => ({}));
for (const Class of [streams.CountQueuingStrategy, streams.ByteLengthQueuingStrategy]) printAs(Class, ({ highWaterMark }) => ({ highWaterMark }));
refuseCloning(ReadableStream, WritableStream, TransformStream);

/** A byte stream that gives a copy of `bytes`. */
function streamOfBytes(bytes) {
  return new ReadableStream({
    type: 'bytes',
    pull(controller) {
      if (bytes.length) controller.enqueue(new Uint8Array(bytes));
      controller.close();
      controller.byobRequest?.respond(0);
    },
  });
}

/** Whether anything has read from the stream or cancelled it. */
const isDisturbed = (stream) => stream._disturbed;

module.exports = { ...streams, isDisturbed, streamOfBytes };
