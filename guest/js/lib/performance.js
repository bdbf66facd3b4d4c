// The sandbox's clock counts whole milliseconds.

const { now } = binding('core');

const timeOrigin = now() - 1;

exports.performance = { timeOrigin, now: () => now() - timeOrigin };
