// The clock of `performance`, which starts when it is first used. The sandbox's clock counts whole milliseconds. Readings
// within one of those go up by a microsecond each, since scripts divide by the difference of two.

const core = binding('core');

const timeOrigin = core.now() - 1;
let lastMicroseconds = 0;

function now() {
  const whole = (core.now() - timeOrigin) * 1000;
  lastMicroseconds = Math.max(whole, Math.min(lastMicroseconds + 1, whole + 999), lastMicroseconds);
  return lastMicroseconds / 1000;
}

module.exports = { timeOrigin, now };
