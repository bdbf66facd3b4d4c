// Upper and lower case in the languages that have rules of their own.

const { localeList } = require('intl/options');

function prepare(receiver, locales) {
  if (receiver === undefined || receiver === null) throw new TypeError('A String method was called on null or undefined');
  const text = `${receiver}`;
  const language = localeList(locales)[0]?.split('-')[0];
  return [text, language === 'az' ? 'tr' : language];
}

const ACCENT_ABOVE = /[\u0300-\u0314]/;

function lower(receiver, locales) {
  const [text, language] = prepare(receiver, locales);
  if (language === 'tr') return text.replace(/I\u0307|İ/g, 'i').replace(/I/g, 'ı').toLowerCase();
  if (language !== 'lt') return text.toLowerCase();
  // Lithuanian keeps the dot of an i beneath an accent.
  const dotted = text.replace(/[ÌÍĨ]/g, (letter) => letter.normalize('NFD')).replace(/[IJĮ]/g, (letter, at, all) => (ACCENT_ABOVE.test(all[at + 1] ?? '') ? `${letter}\u0307` : letter));
  return dotted.toLowerCase();
}

/** Greek capitals take no accents. A vowel that its neighbour's accent set apart gets a diaeresis, and "or" keeps its own. */
function greekCapitals(word) {
  if (/^[ήΉ]$/.test(word.normalize())) return 'Ή';
  const apart = word.normalize('NFD').toUpperCase().replace(/(?<=[ΑΕΗΙΟΥΩ][\u0300\u0301\u0342])[ΙΥ](?!\u0308)/g, '$&\u0308');
  return apart.replace(/[\u0300-\u0304\u0306\u0311\u0313\u0314\u0342]/g, '').normalize();
}

function upper(receiver, locales) {
  const [text, language] = prepare(receiver, locales);
  if (language === 'tr') return text.replace(/i/g, 'İ').toUpperCase();
  if (language === 'lt') return text.replace(/(?<=[ijį])\u0307/g, '').toUpperCase();
  if (language === 'el') return text.replace(/[\u0386-\u03ce\u1f00-\u1ffc][\u0300-\u03ce\u1f00-\u1ffc]*/g, greekCapitals).toUpperCase();
  return text.toUpperCase();
}

module.exports = { lower, upper };
