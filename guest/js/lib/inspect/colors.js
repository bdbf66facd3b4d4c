// Terminal colours: inspect.colors and inspect.styles.

const colors = Object.create(null);
const HUES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
const background = (name) => `bg${name[0].toUpperCase()}${name.slice(1)}`;
const bright = (hue) => (hue === 'black' ? 'gray' : `${hue}Bright`);

Object.assign(colors, {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
});
HUES.forEach((hue, i) => (colors[hue] = [30 + i, 39]));
HUES.forEach((hue, i) => (colors[background(hue)] = [40 + i, 49]));
Object.assign(colors, { framed: [51, 54], overlined: [53, 55] });
HUES.forEach((hue, i) => (colors[bright(hue)] = [90 + i, 39]));
HUES.forEach((hue, i) => (colors[background(bright(hue))] = [100 + i, 49]));

const ALIASES = {
  grey: 'gray',
  blackBright: 'gray',
  bgGrey: 'bgGray',
  bgBlackBright: 'bgGray',
  faint: 'dim',
  crossedout: 'strikethrough',
  strikeThrough: 'strikethrough',
  crossedOut: 'strikethrough',
  conceal: 'hidden',
  swapColors: 'inverse',
  swapcolors: 'inverse',
  doubleUnderline: 'doubleunderline',
};
for (const alias in ALIASES) Object.defineProperty(colors, alias, { value: colors[ALIASES[alias]], writable: true, configurable: true });

const styles = Object.assign(Object.create(null), {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
  module: 'underline',
});

function paint(text, style) {
  const choice = styles[style];
  if (typeof choice === 'function') return choice(text);
  const codes = colors[choice];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

const plain = (text) => text;
const unpaint = (text) => text.replace(/\x1b\[\d\d?m/g, '');

module.exports = { colors, styles, paint, plain, unpaint };
