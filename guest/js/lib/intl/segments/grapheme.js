// Characters as a reader sees them: UAX #29's extended grapheme clusters.

const { segmentEnds } = require('intl/segments/kinds');

const KINDS = {
  r: /\r/,
  n: /\n/,
  z: /\u200d/,
  k: /[\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d\u1039\u17d2]/, // joins consonants
  x: /[\p{Grapheme_Extend}\p{Emoji_Modifier}]/u,
  b: /[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e]/, // goes before
  c: /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u,
  s: /[\p{Mc}\u0e33\u0eb3]/u,
  f: /\p{Regional_Indicator}/u,
  p: /\p{Extended_Pictographic}/u,
  C: /[\u0915-\u0939\u0958-\u095f\u0995-\u09b9\u09dc-\u09df\u0a95-\u0ab9\u0b15-\u0b39\u0c15-\u0c39\u0d15-\u0d3a\u1000-\u102a\u1780-\u17b3]/,
  L: /[\u1100-\u115f\ua960-\ua97c]/,
  V: /[\u1160-\u11a7\ud7b0-\ud7c6]/,
  T: /[\u11a8-\u11ff\ud7cb-\ud7fb]/,
  O: { test: (character) => /[\uac00-\ud7a3]/.test(character) && character.normalize('NFD').length === 2 }, // an open syllable
  S: /[\uac00-\ud7a3]/,
};

exports.endsIn = segmentEnds(KINDS, /rn|[rn]|c|b*(?:L*(?:V+|OV*|S)T*|L+|T+|fxf|p(?:[xk]*zp)*|C(?:[xz]*k[xzk]*C)*|[^rnc])[xzks]*/y);
