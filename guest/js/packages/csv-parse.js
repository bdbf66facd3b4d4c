module.exports = require('csv-parse');
