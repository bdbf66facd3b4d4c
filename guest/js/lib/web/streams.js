// The Streams Standard's classes: the polyfill's, made to print as Node's do.
// This reads some of the polyfill's private fields, which tests/cases/web/streams.js.test would notice changing.

const streams = require('packages/web-streams');
const { markAsHandles, pick, printAs, refuseCloning } = require('web/interface');

const { ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader, ReadableStreamDefaultController, ReadableByteStreamController } = streams;
const { WritableStream, WritableStreamDefaultWriter, TransformStream, TransformStreamDefaultController } = streams;

printAs(ReadableStream, (stream) => ({
  locked: stream.locked,
  state: stream._state,
  supportsBYOB: stream._readableStreamController instanceof ReadableByteStreamController,
}));
printAs(ReadableStreamDefaultReader, (reader) => ({ stream: reader._ownerReadableStream, readRequests: reader._readRequests.length, close: reader.closed }));
printAs(ReadableStreamBYOBReader, (reader) => ({
  stream: reader._ownerReadableStream,
  readIntoRequests: reader._readIntoRequests.length,
  close: reader.closed,
}));
printAs(WritableStream, (stream) => ({ locked: stream.locked, state: stream._state }));
printAs(WritableStreamDefaultWriter, (writer) => ({ stream: writer._ownerWritableStream, close: writer.closed, ...pick(writer, ['ready', 'desiredSize']) }));
printAs(TransformStream, (stream) => ({ readable: stream.readable, writable: stream.writable, backpressure: stream._backpressure }));
printAs(streams.WritableStreamDefaultController, (controller) => ({ stream: controller._controlledWritableStream }));
printAs(TransformStreamDefaultController, (controller) => ({ stream: controller._controlledTransformStream }));
for (const Class of [ReadableStreamDefaultController, ReadableByteStreamController]) printAs(Class, () => ({}));
for (const Class of [streams.CountQueuingStrategy, streams.ByteLengthQueuingStrategy]) printAs(Class, ({ highWaterMark }) => ({ highWaterMark }));
refuseCloning(ReadableStream, WritableStream, TransformStream);
markAsHandles(...Object.values(streams));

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
