// node:punycode.

module.exports = require('packages/punycode');
