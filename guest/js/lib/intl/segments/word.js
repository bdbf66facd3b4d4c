// Words, by UAX #29.

const { segmentEnds } = require('intl/segments/kinds');

const NEEDS_DICTIONARY = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]{2}/u;

const KINDS = {
  r: /\r/,
  n: /[\n\v\f\x85\u2028\u2029]/,
  z: /\u200d/,
  x: /(?!\u200b)[\p{M}\p{Cf}\p{Emoji_Modifier}]/u,
  f: /\p{Regional_Indicator}/u,
  K: /[\p{sc=Katakana}\u30fc\uff70]/u,
  i: /[\p{Ideographic}\p{sc=Hiragana}]/u,
  G: /[\uac00-\ud7a3]/, // ICU keeps Hangul apart from other letters
  H: /[\u05d0-\u05f2]/,
  A: /[\p{Alphabetic}\u05f3]/u,
  N: /[\p{Nd}\u066b]/u,
  p: /\p{Extended_Pictographic}/u,
  _: /[\p{Pc}\u202f]/u,
  q: /'/,
  Q: /"/,
  l: /[:\u00b7\u0387\u055f\u05f4\u2027\ufe13\ufe55\uff1a]/, // joins letters
  m: /[.\u2018\u2019\u2024\ufe52\uff07\uff0e]/, // joins letters or digits
  d: /[,;\u037e\u0589\u060c\u060d\u066c\u2044\ufe50\ufe54\uff0c\uff1b]/, // joins digits
  s: /(?![\xa0\u2007])\p{Zs}/u,
};

const LETTERS = '(?:(?:H[xz]*Q(?=[xz]*H)|[AH][xz]*[lmq](?=[xz]*[AH])|Hq|N[xz]*[dmq](?=[xz]*N)|[AHN])[xz]*)+';
const RUN = `(?:${LETTERS}|(?:K[xz]*)+)`;
const WORD = `(?=[AHNK_])${RUN}?(?:_[xz]*${RUN}?)*`;
const SEGMENT = new RegExp(`rn|[rn]|(?:${WORD}|(?:G[xz]*)+|s+|fxf|[^])[xz]*(?:(?<=z)p[xz]*)*`, 'y');
const endsIn = segmentEnds(KINDS, SEGMENT);

exports.endsIn = (text) => {
  if (NEEDS_DICTIONARY.test(text)) {
    throw new RangeError('Intl.Segmenter has no dictionary here, which the words of Chinese, Japanese, Thai, Lao, Khmer and Burmese need. Use graphemes or sentences');
  }
  return endsIn(text);
};

exports.isWordLike = (segment) => /^(?:[\p{Alphabetic}\p{Nd}]|\p{Pc}.)/u.test(segment);
