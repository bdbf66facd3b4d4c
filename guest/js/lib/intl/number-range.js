// Ranges of numbers. As in ICU, what both ends share is written once, unless it is a single character.

const { textOf, tidyParts } = require('intl/data');
const { categoryOfRange } = require('intl/plurals');

const from = (source, parts) => parts.map((part) => ({ ...part, source }));
const textOfAffixes = (affixes) => affixes.map(textOf).join('\0');

function sharesAffixes(shown, affixes) {
  if (shown[0].forms !== shown[1].forms) return false;
  const signs = affixes.map((each) => textOf(each.flat().filter((part) => part.type !== 'compact')));
  return signs[0] === signs[1] && [...textOf(affixes[0].flat())].length > 1;
}

function rangeParts(formatter, start, end) {
  if (start === undefined || end === undefined) throw new TypeError('A range needs a start and an end');
  const shown = [start, end].map((value) => formatter.shown(value));
  if (shown.some((each) => each.special === 'nan')) throw new RangeError('The ends of a range cannot be NaN');
  if (textOf(formatter.partsOf(shown[0])) === textOf(formatter.partsOf(shown[1]))) return tidyParts(from('shared', formatter.partsOf(shown[0], true)));

  const affixes = shown.map((each) => formatter.innerAffixes(each));
  const isShared = sharesAffixes(shown, affixes) && textOfAffixes(affixes[0]) === textOfAffixes(affixes[1]);
  const ends = shown.map((each, i) => {
    const digits = affixes[i].hidesNumber ? [] : formatter.digitParts(each);
    return from(i ? 'endRange' : 'startRange', isShared ? digits : [...affixes[i][0], ...digits, ...affixes[i][1]]);
  });
  let [before, dash, after] = formatter.look('range').split(/\{\d\}/);
  if (formatter.hasExponent(shown[0]) || (!isShared && affixes[0].flat().length)) dash = dash.replace(/^(?! )|(?<! )$/g, ' ');

  const category = categoryOfRange(formatter.numbers, ...shown.map((each) => formatter.category(each)));
  const outer = formatter.hasName ? formatter.outerAffixes(category) : [[], []];
  const inner = isShared ? affixes[0] : [[], []];
  const literal = (value) => ({ type: 'literal', value });
  const opening = from('shared', [...outer[0], ...inner[0], literal(before)]);
  const closing = from('shared', [literal(after), ...inner[1], ...outer[1]]);
  return tidyParts([...opening, ...ends[0], ...from('shared', [literal(dash)]), ...ends[1], ...closing]);
}

module.exports = { rangeParts };
