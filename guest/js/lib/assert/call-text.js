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
  const line = place && sourceOf(place.file)?.split('\n', place.line)[place.line - 1];
  const calls = [...(line ?? '').matchAll(/(?:[\w$]+\.)*(?:assert|ok|strict)\s*(?=\()/g)];
  const call = calls.findLast(({ index }) => index < place.column) ?? calls[0];
  if (!call) return undefined;
  const end = closing(line, call.index + call[0].length);
  return line.slice(call.index, end < 0 ? undefined : end).trimEnd();
};
