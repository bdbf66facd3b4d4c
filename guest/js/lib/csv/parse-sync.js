// csv-parse/sync.

const { checkStart, withDefaults } = require('csv/spreadsheets');
const original = require('packages/csv-parse-sync');

function parse(input, options) {
  checkStart(input, options ?? {});
  return original.parse(input, withDefaults(options));
}

module.exports = { ...original, parse };
