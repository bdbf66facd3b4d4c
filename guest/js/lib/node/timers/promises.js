// node:timers/promises.

const { AbortError, checkSignal, checkType, onAbort } = require('errors');

function wait(start, cancel, value, options) {
  return new Promise((resolve, reject) => {
    const { signal, ref = true } = checkType(options, 'options', 'object');
    checkSignal(signal);
    const timer = start(() => {
      forgetSignal();
      resolve(value);
    });
    if (!ref) timer.unref();
    const forgetSignal = onAbort(signal, () => {
      cancel(timer);
      reject(new AbortError(signal));
    });
  });
}

const timeout = (ms, value, options = {}) => wait((done) => setTimeout(done, ms), clearTimeout, value, options);
const immediate = (value, options = {}) => wait(setImmediate, clearImmediate, value, options);

async function* interval(ms, value, { signal, ref = true } = {}) {
  checkSignal(signal);
  let due = 0;
  let wake;
  const timer = setInterval(() => {
    due++;
    wake?.();
  }, ms);
  if (!ref) timer.unref();
  const forgetSignal = onAbort(signal, () => wake?.());
  try {
    for (;;) {
      checkSignal(signal);
      if (!due) await new Promise((resolve) => (wake = resolve));
      for (; due > 0; due--) yield value;
    }
  } finally {
    clearInterval(timer);
    forgetSignal();
  }
}

module.exports = {
  setTimeout: timeout,
  setImmediate: immediate,
  setInterval: interval,
  scheduler: { wait: (ms, options) => timeout(ms, undefined, options), yield: () => immediate() },
};
