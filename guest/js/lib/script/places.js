// Places in a stack, as the script's author knows them.

const PLACE = /^\s*(?:at )?(?:(.*?) \()?([^()]+?):(\d+):(\d+)\)?$/;
const LONGEST_EXCERPT = 120;

/** Reads "at name (file:line:column)" or "file:line:column". */
function readPlace(text) {
  const [, caller, file, line, column] = PLACE.exec(text) ?? [];
  return file && { caller, file, line: Number(line), column: Number(column) };
}

function excerpt(text, column) {
  if (text.trim().length <= LONGEST_EXCERPT) return text.trim();
  const from = Math.max(0, column - LONGEST_EXCERPT / 2);
  const to = from + LONGEST_EXCERPT;
  return `${from ? '...' : ''}${text.slice(from, to).trim()}${to < text.length ? '...' : ''}`;
}

/** "line 3: total += row.price" */
function describePlace({ caller, file, line, column }, script) {
  const within = caller && !caller.startsWith('<') ? `, in ${caller}` : '';
  if (file !== script.file) return `line ${line} of ${/^script-\d+$/.test(file) ? 'an earlier run' : file}${within}`;
  const text = excerpt(script.code.split('\n', line)[line - 1] ?? '', column);
  return `line ${line}${within}${text && `: ${text}`}`;
}

module.exports = { readPlace, describePlace };
