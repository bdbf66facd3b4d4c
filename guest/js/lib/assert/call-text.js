// The text of the assert() call that is failing, as its author wrote it.

const { placesIn, sourceOf } = require('script/places');

const TOKEN = /'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\[^]|[^`\\])*`|[^]/g;

/** Where the bracket that opens at `from` closes, or -1. */
function closing(text, from) {
  let depth = 0;
  TOKEN.lastIndex = from;
  for (let token; (token = TOKEN.exec(text)); ) {
    if (token[0] === '(') depth++;
    else if (token[0] === ')' && --depth === 0) return TOKEN.lastIndex;
  }
  return -1;
}

/** The engine places a call somewhere within it. As in Node, only its first line is given. */
module.exports = function callText() {
  const [place] = placesIn(new Error());
  const source = place && sourceOf(place.file);
  if (!source) return undefined;
  const at = source.split('\n', place.line - 1).reduce((length, line) => length + line.length + 1, place.column);
  const call = [...source.matchAll(/(?:[\w$]+\.)*(?:assert|ok|strict)\s*(?=\()/g)].findLast(({ index }) => index < at);
  const end = call ? closing(source, call.index + call[0].length) : -1;
  return end < at ? undefined : source.slice(call.index, end).split('\n', 1)[0].trimEnd();
};
