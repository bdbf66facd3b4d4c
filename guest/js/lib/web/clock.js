// The clock of `performance`, which counts whole milliseconds. It starts when it is first used.

const { now } = binding('core');

const timeOrigin = now() - 1;

module.exports = { timeOrigin, now: () => now() - timeOrigin };
