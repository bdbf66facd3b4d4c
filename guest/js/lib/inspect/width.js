// How many terminal columns a text takes.

const NOT_PLAIN = /[^\x20-\x7e]/;
const ESCAPE_SEQUENCE = /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[()#][0-9A-Za-z]|\x1b[=>78A-PR-TZc]/g;
const TAKES_NO_ROOM = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const PICTURE = /\p{Emoji_Presentation}/u;

// First and last code points of the blocks whose East Asian Width is Wide or Fullwidth.
const WIDE = [
  0x1100, 0x115f, 0x2329, 0x232a, 0x2e80, 0x303e, 0x3041, 0x3247, 0x3250, 0xa4c6, 0xa960, 0xa97c, 0xac00, 0xd7a3, 0xf900, 0xfaff,
  0xfe10, 0xfe19, 0xfe30, 0xfe6b, 0xff01, 0xff60, 0xffe0, 0xffe6, 0x16fe0, 0x1b2fb, 0x1f200, 0x1f265, 0x20000, 0x3fffd,
];

function characterWidth(character) {
  const code = character.codePointAt(0);
  if ((code >= 0x20 && code < 0x7f) || code === 0xad) return 1;
  if (TAKES_NO_ROOM.test(character)) return 0;
  for (let i = 0; i < WIDE.length && code >= WIDE[i]; i += 2) if (code <= WIDE[i + 1]) return 2;
  return PICTURE.test(character) ? 2 : 1;
}

const stripEscapes = (text) => text.replace(ESCAPE_SEQUENCE, '');

function textWidth(text) {
  if (!NOT_PLAIN.test(text)) return text.length;
  let width = 0;
  for (const character of stripEscapes(text).normalize('NFC')) width += characterWidth(character);
  return width;
}

module.exports = { textWidth, stripEscapes };
