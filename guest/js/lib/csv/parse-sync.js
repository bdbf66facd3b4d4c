// csv-parse/sync.

const { checkStart, withDefaults } = require('csv/spreadsheets');
const { lazily } = require('errors');

const original = () => require('packages/csv-parse-sync');

function parse(input, options) {
  checkStart(input, options ?? {});
  const whole = withDefaults(options);
  return require('csv/quick').parse(input, whole) ?? original().parse(input, whole);
}

module.exports = lazily({ parse }, { CsvError: () => original().CsvError, normalize_options: () => original().normalize_options });
