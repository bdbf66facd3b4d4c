// node:process, which is the global too. It describes the sandbox, never the host.

module.exports = require('process').process;
