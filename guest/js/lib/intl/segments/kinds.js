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
 * Returns a function from a text to endOf(start). `pattern` is sticky and matches one segment. It runs over a text of
 * kinds, in which the second half of a surrogate pair is 'x', as for a character that extends the one before.
 */
function segmentEnds(tests, pattern) {
  const kindOf = classifier(tests);
  return (text) => {
    const kinds = Array.from(text, (character) => kindOf(character.codePointAt(0)) + (character.length > 1 ? 'x' : '')).join('');
    return (start) => {
      pattern.lastIndex = start;
      pattern.test(kinds);
      return pattern.lastIndex;
    };
  };
}

module.exports = { segmentEnds };
