// Unicode's rules for international domain names (UTS #46).

module.exports = require('tr46');
