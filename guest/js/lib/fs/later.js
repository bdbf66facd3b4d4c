// The asynchronous face of a file operation. The work is done at once, and its outcome arrives in a later turn of the loop.

const { afterIo } = require('timers');

/** A mistake in the arguments is thrown. Any other outcome goes to the callback. */
function settleLater(action, callback, extra) {
  let result;
  try {
    result = action();
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    return afterIo(() => callback(error));
  }
  return afterIo(() => (result === undefined ? callback(null) : callback(null, result, ...extra)));
}

/** As in Node, an error that a callback gets has no frames in its stack. */
function withCallback(action, callback, ...extra) {
  const withoutFrames = (error) => error && Object.defineProperty(error, 'stack', { value: `${error}`, writable: true, configurable: true });
  settleLater(action, (error, ...results) => callback(withoutFrames(error), ...results), extra);
}

function withPromise(action) {
  return new Promise((resolve, reject) => settleLater(action, (error, result) => (error ? reject(error) : resolve(result)), []));
}

const either = (action, callback) => (callback ? withCallback(action, callback) : withPromise(action));

/** Calls `operation`, unless one of its arguments holds a signal that was aborted. */
function unlessAborted(operation, values) {
  const signal = values.at(-1)?.signal;
  if (signal !== undefined) require('errors').checkSignal(signal);
  return operation(...values);
}

module.exports = { either, unlessAborted, withCallback, withPromise };
