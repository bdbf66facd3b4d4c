module.exports = require('temporal-polyfill/implementation');
