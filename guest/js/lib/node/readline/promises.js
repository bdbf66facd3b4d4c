// node:readline/promises.

const { AbortError, checkSignal, onAbort } = require('errors');
const readline = require('node/readline');

class Interface extends readline.Interface {
  question(query, { signal } = {}) {
    return new Promise((resolve, reject) => {
      checkSignal(signal);
      const forgetSignal = onAbort(signal, () => reject(new AbortError(signal)));
      super.question(query, { signal }, (line) => {
        forgetSignal();
        resolve(line);
      });
    });
  }
}

module.exports = { Interface, createInterface: (input, output) => new Interface(input, output) };
