// Decides where the lines break between the entries of one object.

const { unpaint } = require('inspect/colors');

const GAP = ', '.length;
const MOST_COLUMNS = 15;
// A character is this much taller than wide, and a grid should look square.
const CHARACTER_ASPECT = 2.5;

/** How many columns suit cells of these widths. 1 if they are too wide or too unequal for a grid. */
function countColumns(widths, entryCount, options, indent) {
  let total = 0;
  let widest = 0;
  for (const width of widths) {
    total += width + GAP;
    if (width > widest) widest = width;
  }
  const cell = widest + GAP;
  if (3 * cell + indent >= options.breakLength || (widest > 6 && total / cell <= 5)) return 1;
  const slack = Math.sqrt(cell - total / entryCount);
  const typical = Math.max(cell - 3 - slack, 1);
  const square = Math.round(Math.sqrt(CHARACTER_ASPECT * typical * widths.length) / typical);
  return Math.min(square, Math.floor((options.breakLength - indent) / cell), options.compact * 4, MOST_COLUMNS);
}

/** Returns the rows of a grid of short list items, or `entries` itself. Numbers line up on the right. */
function toGrid(entries, list, options, indent) {
  const { textWidth } = require('inspect/width');
  const cells = entries.length > options.maxArrayLength ? entries.slice(0, -1) : entries;
  const widths = cells.map((cell) => textWidth(cell));
  const columns = countColumns(widths, entries.length, options, indent);
  if (columns <= 1) return entries;

  const columnWidths = new Array(columns).fill(0);
  widths.forEach((width, i) => (columnWidths[i % columns] = Math.max(columnWidths[i % columns], width)));
  const numeric = entries.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');
  const rows = [];
  let row = '';
  cells.forEach((cell, i) => {
    const padding = ' '.repeat(columnWidths[i % columns] - widths[i]);
    if (i % columns === columns - 1 || i === cells.length - 1) {
      rows.push(row + (numeric ? padding + cell : cell));
      row = '';
    } else {
      row += numeric ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    }
  });
  if (cells !== entries) rows.push(entries.at(-1));
  return rows;
}

function fitsOneLine(entries, taken, label, options) {
  let length = taken + entries.length;
  if (length + entries.length - taken > options.breakLength) return false;
  for (const entry of entries) length += (options.colors ? unpaint(entry) : entry).length;
  return length <= options.breakLength && !label.includes('\n');
}

/** `compact: true` keeps the brackets on the lines of the first and last entries. */
function joinTightly(entries, { label, open, close }, options, indent) {
  const head = label ? `${open} ${label}` : open;
  if (fitsOneLine(entries, 0, label, options)) return `${head} ${entries.join(', ')} ${close}`;
  const newline = `\n${' '.repeat(indent + 2)}`;
  return `${head}${head.length === 1 ? ' ' : newline}${entries.join(`,${newline}`)} ${close}`;
}

/** `height` is how many levels of objects the last nested entry holds. */
function joinEntries(entries, shape, options, indent, height) {
  if (options.compact === true) return joinTightly(entries, shape, options, indent);
  const { label, open, close, list } = shape;
  const head = label ? `${label} ${open}` : open;
  let lines = entries;
  if (typeof options.compact === 'number' && options.compact >= 1) {
    if (list && entries.length > 6) lines = toGrid(entries, list, options, indent);
    const taken = entries.length + indent + open.length + label.length + 10;
    if (height < options.compact && lines.length === entries.length && fitsOneLine(lines, taken, label, options)) {
      const line = lines.join(', ');
      if (!line.includes('\n')) return `${head} ${line} ${close}`;
    }
  }
  const newline = `\n${' '.repeat(indent)}`;
  return `${head}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
}

module.exports = { joinEntries };
