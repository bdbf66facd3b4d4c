// What the iconv command knows of single-byte character sets, and of spelling in ASCII.
import { pathToFileURL } from 'node:url';
import { nodeModules } from '../../tools/lib/dependencies.mjs';

const UPPER_HALF = Uint8Array.from({ length: 128 }, (_, i) => 128 + i);
const LATIN_NUMBERS = { 2: 2, 3: 3, 4: 4, 9: 5, 10: 6, 13: 7, 14: 8, 15: 9, 16: 10 };

// The Encoding Standard's name, then iconv's.
const CHARSETS = [
  ...[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16].map((n) => [`iso-8859-${n}`, `ISO-8859-${n}`, ...(LATIN_NUMBERS[n] ? [`LATIN${LATIN_NUMBERS[n]}`] : [])]),
  ...[874, 1250, 1251, 1252, 1253, 1254, 1256, 1257].map((n) => [`windows-${n}`, `WINDOWS-${n}`, `CP${n}`]),
  ['ibm866', 'IBM866', 'CP866'],
  ['koi8-r', 'KOI8-R'],
  ['macintosh', 'MACINTOSH', 'MAC', 'MACROMAN'],
];

// Where glibc's //TRANSLIT does not follow a character's decomposition. The first character of a word is the one spelled.
const SPELLINGS = `¡! ¢c £GBP ¥JPY ¦| ©(C) «<< ¬! \u00ad- ®(R) ±+- ´' µu μu ·. ¸, »>> ×x ÷/ ˝'' ʼ' ˆ^ ˈ' ˋ\` ˍ_ ː: ˜~
  ÆAE æae ÐD ðd ØO øo ÞTH þth ßss ẞSS ĐD đd ĦH ħh ıi ĸq ĿL ŀl ŁL łl ŉ'n ŊN ŋn ŒOE œoe ŦT ŧt ƒf ƁB ɓb ƊD ɗd ƉD ɖd ƐE ɛe ƘK ƙk ƳY ƴy
  ƵZ ƶz ǤG ǥg ƗI ɨi ɄU ʉu ȷj \u200b \u2060 \ufeff ‐- ‑- ‒- –- —-- ―- ‘' ’' ‚, ‛' “" ”" „,, ‟" †+ •o ◦o ‹< ›> ⁄/ ™(TM) ℞Rx ℮e
  €EUR ₣Fr. ₤L. ₧Pts ₩KRW ₪ILS ₫Dong ₱PHP ₴UAH ₸KZT ₹INR ₺TL ₽RUB ₾GEL ֏AMD ←<- →-> ↔<-> ⇐<= ⇒=> ⇔<=> −- ∕/ ∖\\ ∗* ∣| ∥|| ∶: ∼~
  ≠!= ≮!< ≯!> ≤<= ≥>= ≪<< ≫>> ⟨< ⟩> 〈< 〉> ␣_ ─- │| ┌+ ┐+ └+ ┘+ ├+ ┤+ ┬+ ┴+ ┼+ ╱/ ╲\\ ☺:) ☻:)`;

function spellings() {
  const given = new Map(SPELLINGS.split(/[ \n]+/).map((word) => [word[0], word.slice(1)]));
  const lines = [];
  for (let code = 0xa0; code < 0x20000; code++) {
    const char = String.fromCodePoint(code);
    const parts = [...char.normalize('NFKD').replace(/\p{Mn}/gu, '')];
    let text = parts.map((part) => given.get(part) ?? part).join('');
    if (parts.includes('⁄')) text = ` ${text} `;
    if (code >= 0x2460 && code <= 0x24ea && /^\w+$/.test(text)) text = `(${text})`;
    if (given.has(char)) lines.push(char + given.get(char));
    else if (/^[ -~]*$/.test(text) && !/\p{Sk}/u.test(char)) lines.push(char + text);
  }
  return lines;
}

export default async function () {
  const { createSinglebyteDecoder } = await import(pathToFileURL(`${nodeModules}/@exodus/bytes/single-byte.js`));
  const charsets = CHARSETS.map(([standard, ...names]) => {
    const half = createSinglebyteDecoder(standard, true)(UPPER_HALF);
    // Browsers fill the gaps of the Windows sets with control characters. iconv refuses them.
    return `${names.join(' ')}\t${standard.startsWith('windows') ? half.replace(/[\x80-\x9f]/g, '\ufffd') : half}`;
  });
  return Object.entries({ 'iconv/charsets': charsets, 'iconv/spellings': spellings() }).map(([name, lines]) => [name, Buffer.from(`${lines.join('\n')}\n`)]);
}
