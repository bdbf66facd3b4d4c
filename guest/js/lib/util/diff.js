// A shortest edit script between two lists.

// Past this many pairs of items, the middle is reported as all removed and all added.
const MOST_PAIRS = 4_000_000;

/** Returns [operation, item] pairs: 1 is only in `a`, -1 only in `b`, 0 in both. */
module.exports = function diff(a, b, same = (x, y) => x === y) {
  let head = 0;
  while (head < a.length && head < b.length && same(a[head], b[head])) head++;
  let tail = 0;
  while (head + tail < a.length && head + tail < b.length && same(a.at(-1 - tail), b.at(-1 - tail))) tail++;
  const rows = a.length - head - tail;
  const columns = b.length - head - tail;
  const searched = rows * columns <= MOST_PAIRS;

  // shared[i][j] is the length of the longest common subsequence of what follows those places.
  const shared = Array.from({ length: searched ? rows + 1 : 0 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; searched && i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      shared[i][j] = same(a[head + i], b[head + j]) ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }

  const edits = [];
  const keep = (x, y) => edits.push([0, y.length > x.length ? y : x]);
  for (let i = 0; i < head; i++) keep(a[i], b[i]);
  for (let i = 0, j = 0; i < rows || j < columns; ) {
    if (searched && i < rows && j < columns && same(a[head + i], b[head + j])) keep(a[head + i++], b[head + j++]);
    else if (j === columns || (i < rows && (!searched || shared[i + 1][j] >= shared[i][j + 1]))) edits.push([1, a[head + i++]]);
    else edits.push([-1, b[head + j++]]);
  }
  for (let i = tail; i > 0; i--) keep(a.at(-i), b.at(-i));
  return edits;
};
