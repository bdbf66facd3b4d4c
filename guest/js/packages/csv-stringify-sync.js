module.exports = require('csv-stringify/sync');
