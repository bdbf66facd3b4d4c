// Sorts characters into the kinds that the rules of UAX #29 speak of.

/** `tests` maps each kind, a letter, to a pattern; the first that matches counts. The function gives '.' for the rest. */
function classifier(tests) {
  const known = new Map();
  const entries = Object.entries(tests);
  return (code) => {
    let kind = known.get(code);
    if (!kind) known.set(code, (kind = entries.find(([, pattern]) => pattern.test(String.fromCodePoint(code)))?.[0] ?? '.'));
    return kind;
  };
}

/**
 * Makes endOf(text, start) from a sticky pattern that matches one segment. The pattern runs over a text of kinds, in
 * which the second half of a surrogate pair is 'x', as for a character that extends the one before.
 */
function segmentEnds(tests, pattern) {
  const kindOf = classifier(tests);
  let [lastText, kinds] = ['', ''];
  return (text, start) => {
    if (text !== lastText) {
      const list = [];
      for (const character of text) list.push(kindOf(character.codePointAt(0)) + (character.length > 1 ? 'x' : ''));
      [lastText, kinds] = [text, list.join('')];
    }
    pattern.lastIndex = start;
    pattern.test(kinds);
    return pattern.lastIndex;
  };
}

module.exports = { segmentEnds };
