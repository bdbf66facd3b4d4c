// Draws console.table.

const { classOf, peekIterator } = binding('inspect');
const { inspect } = require('inspect');
const { textWidth } = require('inspect/width');

const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function';

function cellText(value, options) {
  const crowded = typeof value === 'object' && value !== null && !classOf(value).endsWith('Array') && Object.keys(value).length > 2;
  return inspect(value, { depth: crowded ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
}

/** Each column is a heading and an array of cells, with holes. */
function draw(columns) {
  const height = columns[0][1].length;
  const widths = columns.map(([heading, cells]) => cells.reduce((widest, cell) => Math.max(widest, textWidth(cell)), textWidth(heading)));
  const rule = (left, middle, right) => left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const row = (cells) => `│ ${cells.map((cell, i) => cell + ' '.repeat(widths[i] - textWidth(cell))).join(' │ ')} │`;
  const lines = [rule('┌', '┬', '┐'), row(columns.map(([heading]) => heading)), rule('├', '┼', '┤')];
  for (let i = 0; i < height; i++) lines.push(row(columns.map(([, cells]) => cells[i] ?? '')));
  lines.push(rule('└', '┴', '┘'));
  return lines.join('\n');
}

function iterationColumns(items, pairs, show) {
  const index = ['(iteration index)', items.map((_, i) => show(i))];
  if (!pairs) return [index, ['Values', items.map(show)]];
  return [index, ['Key', items.map(([key]) => show(key))], ['Values', items.map(([, value]) => show(value))]];
}

function recordColumns(data, wanted, show) {
  const index = Object.keys(data);
  const fields = Object.create(null);
  const primitives = [];
  index.forEach((name, i) => {
    const record = data[name];
    if (!isObject(record) && !wanted) primitives[i] = show(record);
    for (const field of wanted ?? (isObject(record) ? Object.keys(record) : [])) {
      (fields[field] ??= [])[i] = isObject(record) && Object.hasOwn(record, field) ? show(record[field]) : '';
    }
  });
  return [['(index)', index], ...Object.entries(fields), ...(primitives.length ? [['Values', primitives]] : [])];
}

function table(data, wanted, options) {
  const show = (value) => cellText(value, options);
  const kind = classOf(data);
  if (kind === 'Map' || kind === 'Set') return draw(iterationColumns([...data], kind === 'Map', show));
  if (kind !== 'Map Iterator' && kind !== 'Set Iterator') return draw(recordColumns(data, wanted, show));
  const [pairs, rest] = peekIterator(data);
  if (kind === 'Set Iterator') return draw(iterationColumns(pairs ? rest.flat() : rest, false, show));
  return draw(iterationColumns(rest, pairs, show));
}

module.exports = { table };
