// Applies CLDR's collation rules (UTS #35, part 5) to the root order.
//
// An element is { weights: [primary, secondary, tertiary], caseBits }. A weight is { base } for one of the root's, and
// { base, siblings } for one that a rule put after that, where `siblings` holds all such weights in order.

const SPACING = [4096, 128, 128];
const COMMON = [0, 0x20, 0x02];
const [LOWER, MIXED, UPPER] = [0, 1, 2];
const ANCHORS = { 'last regular': [0x8000, 0x20, 0x02], 'last secondary ignorable': [0, 0, 0x1f] };
const TOKEN = /\[((?:[^[\]]|\[[^\]]*\])*)\]|(&|<+\*?|=\*?|\||\/)|((?:'[^']*'|[^[\]&<=|/'])+)/g;

export const element = (bases, caseBits = LOWER) => ({ weights: bases.map((base) => ({ base })), caseBits });

/** The three weights as integers, with room between the root's for those that rules add. */
export const numbersOf = ({ weights }) => weights.map(({ base, rank = 0 }, level) => Math.round(base * SPACING[level]) + rank);

function plainText(written) {
  const bare = written.replace(/'([^']*)'|[\s\u200e\u200f]/g, (_, quoted) => (quoted === '' ? "'" : (quoted ?? '')));
  return bare.replace(/\\u(\w{4})|\\U(\w{8})/g, (_, short, long) => String.fromCodePoint(parseInt(short ?? long, 16)));
}

function* expandRanges(text) {
  const characters = [...text];
  for (const [i, character] of characters.entries()) {
    if (character !== '-') yield character;
    else for (let c = characters[i - 1].codePointAt(0) + 1; c < characters[i + 1].codePointAt(0); c++) yield String.fromCodePoint(c);
  }
}

export class Tailoring {
  mappings = new Map();
  settings = {};
  #gaps = new Map();
  #ids = new Map();

  /** `rootElements(text)` is undefined for several characters that are no contraction. `rulesOf(tag)` serves imports. */
  constructor(rootElements, rulesOf) {
    this.rootElements = rootElements;
    this.rulesOf = rulesOf;
  }

  elementsOf(text) {
    const characters = [...text.normalize('NFD')];
    const elements = [];
    while (characters.length) {
      const lookUp = (count) => this.mappings.get(characters.slice(0, count).join('')) ?? this.rootElements(characters.slice(0, count).join(''));
      let count = characters.length;
      while (!lookUp(count)) count--;
      elements.push(...lookUp(count));
      characters.splice(0, count);
    }
    return elements;
  }

  #nameOf(weight) {
    if (weight.siblings && !this.#ids.has(weight)) this.#ids.set(weight, `#${this.#ids.size}`);
    return this.#ids.get(weight) ?? weight.base;
  }

  /** Elements that differ from `position` first at `level`, and lie right after it or right before it. */
  #beside(position, level, isBefore) {
    const elements = [...position];
    while (elements.length > 1 && elements.at(-1).weights.slice(0, level + 1).every(({ base }) => !base)) elements.pop();
    const { weights } = elements.pop();
    const anchor = weights[level];
    const base = anchor.base - (isBefore && !anchor.siblings ? 1 : 0);
    const context = level ? [...elements.map((each) => each.weights[0]), ...weights.slice(0, level)] : [];
    const gap = [level, base, ...context.map((weight) => this.#nameOf(weight))].join();
    if (!this.#gaps.has(gap)) this.#gaps.set(gap, []);
    const siblings = this.#gaps.get(gap);
    const weight = { base, siblings };
    siblings.splice(anchor.siblings ? siblings.lastIndexOf(anchor) + (isBefore ? 0 : 1) : isBefore ? siblings.length : 0, 0, weight);
    return [...elements, { weights: [...weights.slice(0, level), weight, ...element(COMMON).weights.slice(level + 1)] }];
  }

  #map(prefix, text, elements, extension) {
    const cases = new Set(this.#rootCases(text));
    const caseBits = cases.size > 1 ? MIXED : cases.has(UPPER) ? UPPER : LOWER;
    const own = elements.map(({ weights }) => ({ weights, caseBits: weights[0].base ? caseBits : LOWER }));
    this.mappings.set((prefix + text).normalize('NFD'), [...this.elementsOf(prefix), ...own, ...this.elementsOf(extension)]);
  }

  #rootCases(text) {
    const elements = [...text.normalize('NFD')].flatMap((character) => this.rootElements(character));
    return elements.filter(({ weights }) => weights[0].base).map(({ caseBits }) => caseBits);
  }

  apply(rules) {
    const tokens = [...rules.replace(/('[^'\n]*')|#.*/g, '$1').matchAll(TOKEN)]
      .map(([, option, operator, text]) => ({ option, operator, text: text && plainText(text) }))
      .filter(({ text }) => text !== '');
    const after = (operator) => (tokens.at(-1)?.operator === operator ? (tokens.pop(), tokens.pop().text) : '');
    let [position, isBefore] = [[], false];
    for (tokens.reverse(); tokens.length; ) {
      const { option, operator } = tokens.pop();
      if (option) {
        const [name, ...values] = option.split(/\s+/);
        if (name === 'import') this.apply(this.rulesOf(values[0]));
        else this.settings[name] = values;
      } else if (operator === '&') {
        isBefore = Boolean(tokens.at(-1).option?.startsWith('before') && tokens.pop());
        const anchor = tokens.pop();
        position = anchor.option ? [element(ANCHORS[anchor.option])] : this.elementsOf(anchor.text);
      } else {
        const [first, second, extension] = [tokens.pop().text, after('|'), after('/')];
        const level = operator.replace('*', '').length - 1;
        for (const text of operator.endsWith('*') ? expandRanges(first) : [second || first]) {
          if (operator[0] === '<' && level < SPACING.length) position = this.#beside(position, level, isBefore);
          isBefore = false;
          this.#map(second && first, text, position, extension);
        }
      }
    }
  }

  /** Call once, after the rules and before numbersOf(). */
  finish() {
    for (const siblings of this.#gaps.values()) siblings.forEach((weight, i) => (weight.rank = i + 1));
  }
}
