// csv-parse.

const { checkStart, withDefaults } = require('csv/spreadsheets');
const original = require('packages/csv-parse');

/** Takes an input, options and a callback, each of them optional. */
function parse(...values) {
  const options = values.find((value) => typeof value === 'object' && value !== null && !ArrayBuffer.isView(value));
  const parser = original.parse(...values.filter((value) => !options || value !== options), withDefaults(options));
  parser._transform = (chunk, ...rest) => {
    delete parser._transform;
    checkStart(chunk, options ?? {});
    return parser._transform(chunk, ...rest);
  };
  return parser;
}

module.exports = { ...original, parse };
