// Sentences, by UAX #29.

const { segmentEnds } = require('intl/segments/kinds');

const KINDS = {
  r: /\r/,
  n: /[\n\x85\u2028\u2029]/,
  x: /[\p{M}\p{Cf}]/u,
  s: /\p{White_Space}/u,
  l: /\p{Lowercase}/u,
  U: /[\p{Uppercase}\p{Lt}]/u,
  o: /\p{Alphabetic}/u,
  N: /\p{Nd}/u,
  d: /[.\u2024\ufe52\uff0e]/, // may end an abbreviation
  t: /\p{Sentence_Terminal}/u,
  c: /["'\p{Ps}\p{Pe}\p{Pi}\p{Pf}]/u,
  k: /[-,:;\u055d\u060c\u060d\u2013\u2014\u3001\uff0c\uff0d\uff1a\uff1b]/, // carries a sentence on
};

// Ordinary text, then stops after which the sentence goes on, and last the stop that ends it.
const GOES_ON = /[^dtrn]+|dx*(?=N)|(?<=[Ul]x*)dx*(?=U)|d(?=[^oUlrndt]*l)|[dt][cx]*[sx]*(?=[kdt])/;

exports.endsIn = segmentEnds(KINDS, new RegExp(`(?:${GOES_ON.source})*(?:[dt][cx]*[sx]*)?(?:rn|[rn])?`, 'y'));
