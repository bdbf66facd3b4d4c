// Linux's signals, by name.

const NAMES = 'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS';
const signals = { __proto__: null, ...Object.fromEntries(NAMES.split(' ').map((name, i) => [`SIG${name}`, i + 1])) };

function signalNumber(signal) {
  const number = Number.isInteger(signal) ? signal : signals[signal];
  if (number === undefined) throw require('errors').coded(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  return number;
}

module.exports = { signals, signalNumber, signalName: (number) => Object.keys(signals)[number - 1] };
