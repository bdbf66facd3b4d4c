// node:console.

module.exports = require('console').console;
