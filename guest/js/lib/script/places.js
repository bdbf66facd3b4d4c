// Places in a stack, as the script's author knows them.

const PLACE = /^\s*(?:at )?(?:(.*?) \()?([^()]+?):(\d+):(\d+)\)?$/;
const LONGEST_EXCERPT = 120;

/** Reads "at name (file:line:column)" or "file:line:column". */
function readPlace(text) {
  const [, caller, file, line, column] = PLACE.exec(text) ?? [];
  return file && { caller, file, line: Number(line), column: Number(column) };
}

/** The places in an error's stack, innermost first. */
function placesIn(error) {
  const frames = typeof error?.stack === 'string' ? error.stack.split('\n').filter((line) => line.startsWith('    at ')) : [];
  return frames.map(readPlace).filter(Boolean);
}

/** The text of a file that a stack names, or undefined. */
function sourceOf(file) {
  const script = binding('core').script();
  if (!script.isProgram && file === script.file) return script.code;
  if (script.isProgram && file === require('modules/commonjs').current().module.filename) return require('script/program').source;
  try {
    return file[0] === '/' ? require('modules/dialects').readText(file) : undefined;
  } catch {
    return undefined;
  }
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
  const whose = file === script.file ? '' : ` of ${/^script-\d+$/.test(file) ? 'an earlier run' : file}`;
  const text = excerpt(sourceOf(file)?.split('\n', line)[line - 1] ?? '', column);
  return `line ${line}${whose}${within}${text && `: ${text}`}`;
}

module.exports = { readPlace, describePlace, placesIn, sourceOf };
