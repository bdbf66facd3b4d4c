// Node's words for the common misuses of a web stream, by the polyfill's.

const NODE_WORDING = [
  [/locked for exclusive reading|locked ReadableStream|already has a reader/, 'ReadableStream is locked'],
  [/locked for exclusive writing|locked WritableStream|already has a writer/, 'WritableStream is locked'],
  [/not in a state that permits (close|enqueue)|stream is closed or draining|has already been closed/, 'Controller is already closed'],
  [/closing or closed and cannot be written to|already-closing stream/, 'WritableStream is closed'],
  [/using a released reader/, 'The reader is not attached to a stream'],
  [/using a released writer/, 'Writer is not bound to a WritableStream'],
];

/** Stands for TypeError in the polyfill, which may call it with `new`. */
exports.streamTypeError = function (message) {
  const wording = NODE_WORDING.find(([pattern]) => pattern.test(message));
  return wording ? require('errors').coded(TypeError, 'ERR_INVALID_STATE', `Invalid state: ${wording[1]}`) : new TypeError(message);
};
