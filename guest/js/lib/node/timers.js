// node:timers.

module.exports = require('errors').lazily(
  { setTimeout, clearTimeout, setImmediate, clearImmediate, setInterval, clearInterval },
  { promises: () => require('node/timers/promises') },
);
