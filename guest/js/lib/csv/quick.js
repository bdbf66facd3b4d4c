// Well-formed CSV under csv-parse's commonest options, many times quicker than its walk over single bytes.
// Whatever else comes, errors included, is left to csv-parse.

const FLAGS = ['bom', 'cast', 'columns', 'relax_column_count', 'relax_quotes', 'skip_empty_lines', 'trim'];
// What csv-parse reads in a way of its own: NUL, and a byte order mark that is not at the start.
const ODD = ['\0', '\ufeff'];

function isUsual([name, value]) {
  return name === 'delimiter' ? [',', ';', '\t', '|'].includes(value) : FLAGS.includes(name) && typeof value === 'boolean';
}

/** The fields of one record, which has a quote, or undefined. */
function quotedFields(record, delimiter, trim) {
  const fields = [];
  for (let at = 0, end; at <= record.length; at = end + 1) {
    if (record[at] === '"') {
      end = record.indexOf('"', at + 1);
      while (end >= 0 && record[end + 1] === '"') end = record.indexOf('"', end + 2);
      if (end < 0 || (++end < record.length && record[end] !== delimiter)) return undefined;
      fields.push(record.slice(at + 1, end - 1).replaceAll('""', '"'));
    } else {
      end = record.indexOf(delimiter, at);
      if (end < 0) end = record.length;
      const field = record.slice(at, end);
      if (field.includes('"') || field.includes('\n') || field.includes('\r')) return undefined;
      fields.push(trim ? field.trim() : field);
    }
  }
  return fields;
}

const hasOpenQuote = (text) => text.split('"').length % 2 === 0;

function rowsOf(text, { delimiter = ',', skip_empty_lines: skipsEmpty, trim }) {
  const ending = text.includes('\r') ? '\r\n' : '\n';
  const lines = text.split(ending);
  const rows = [];
  for (let i = 0; i < lines.length; i++) {
    let record = lines[i];
    if (record.includes('"')) {
      for (let isOpen = hasOpenQuote(record); isOpen && ++i < lines.length; isOpen = !hasOpenQuote(lines[i])) record += ending + lines[i];
      const fields = quotedFields(record, delimiter, trim);
      if (!fields) return undefined;
      rows.push(fields);
    } else if (record.includes('\n') || record.includes('\r')) {
      return undefined;
    } else if ((trim ? record.trim() : record) || !(skipsEmpty || i === lines.length - 1)) {
      rows.push(trim ? record.split(delimiter).map((field) => field.trim()) : record.split(delimiter));
    }
  }
  return rows;
}

const cast = (field) => (field - parseFloat(field) + 1 >= 0 ? parseFloat(field) : field);

/** The records, or undefined. */
function parse(input, options) {
  if (!Object.entries(options).every(isUsual) || (options.trim && options.delimiter === '\t')) return undefined;
  let text = input instanceof Uint8Array && Buffer.isBuffer(input) ? input.toString() : input;
  if (typeof text !== 'string' || !text.isWellFormed() || text.includes('\ufffd')) return undefined;
  if (options.bom && text[0] === '\ufeff') text = text.slice(1);
  let rows = ODD.some((odd) => text.includes(odd)) ? undefined : rowsOf(text, options);
  if (!rows?.length || rows.some((row) => row.length !== rows[0].length)) return undefined;
  if (options.cast) rows = rows.map((row) => row.map(cast));
  if (!options.columns) return rows;
  const names = rows.shift();
  if (names.some((name) => name in Object.prototype)) return undefined;
  return rows.map((row) => {
    const record = {};
    for (let i = 0; i < names.length; i++) record[names[i]] = row[i];
    return record;
  });
}

module.exports = { parse };
