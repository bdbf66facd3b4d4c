// Says why a text is not JSON, in V8's words: scripts print these messages and read the position from them.

const SPACE = /[ \t\r\n]*/y;
const DIGITS = /\d*/y;
const PLAIN_CHARACTERS = /[^"\\\x00-\x1f]*/y;
const WORDS = { t: 'true', f: 'false', n: 'null' };
const CONTEXT = 10;

// By the bracket that will close them: items that are plainly valid. Skipping those at once is several times quicker.
const SIMPLE = String.raw`[ \n]*(?:"[^"\\\x00-\x1f]*"|(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)(?=[ \n,\]}]))`;
const MORE_ITEMS = {
  ']': new RegExp(`(?:,${SIMPLE}){0,200}`, 'y'),
  '}': new RegExp(String.raw`(?:,[ \n]*"[^"\\\x00-\x1f]*":${SIMPLE}){0,200}`, 'y'),
};

class Scanner {
  at = 0;

  constructor(text) {
    this.text = text;
  }

  get next() {
    return this.text.charAt(this.at);
  }

  /** Returns whether it moved. */
  skip(pattern) {
    const from = (pattern.lastIndex = this.at);
    pattern.test(this.text);
    this.at = pattern.lastIndex;
    return this.at > from;
  }

  take(characters) {
    return this.next !== '' && characters.includes(this.next) && ++this.at > 0;
  }

  takeToken(character) {
    if (this.text[this.at] <= ' ') this.skip(SPACE);
    return this.text[this.at] === character && ++this.at > 0;
  }

  fail(what, where = 'in JSON') {
    const lines = this.text.slice(0, this.at).split(/\r\n?|\n/);
    throw new SyntaxError(`${what} ${where} at position ${this.at} (line ${lines.length} column ${lines.at(-1).length + 1})`);
  }

  unexpected() {
    const { text, at, next } = this;
    if (!next) throw new SyntaxError('Unexpected end of JSON input');
    if (/[-\d"]/.test(next)) this.fail(next === '"' ? 'Unexpected string' : 'Unexpected number');
    if (['undefined', 'NaN', 'Infinity', '[object Object]'].includes(text)) throw new SyntaxError(`"${text}" is not valid JSON`);
    const short = text.length <= 2 * CONTEXT;
    const before = short || at < CONTEXT ? `"${text.slice(0, at)}` : `..."${text.slice(at - CONTEXT, at)}`;
    const after = short || at >= text.length - CONTEXT ? `${text.slice(at)}"` : `${text.slice(at, at + CONTEXT)}"...`;
    throw new SyntaxError(`Unexpected token '${next}', ${before}${after} is not valid JSON`);
  }

  restOfString() {
    for (this.skip(PLAIN_CHARACTERS); !this.take('"'); this.skip(PLAIN_CHARACTERS)) {
      if (!this.take('\\')) this.fail(this.next ? 'Bad control character in string literal' : 'Unterminated string');
      if (this.take('u')) {
        for (let i = 0; i < 4; i++) if (!this.take('0123456789abcdefABCDEF')) this.fail('Bad Unicode escape');
      } else if (!this.take('"\\/bfnrt')) {
        if (!this.next || this.next > '\xff') this.unexpected();
        this.fail('Bad escaped character');
      }
    }
  }

  number() {
    this.take('-');
    if (this.take('0')) {
      if (/\d/.test(this.next)) this.unexpected();
    } else if (!this.skip(DIGITS)) {
      this.fail('No number after minus sign');
    }
    if (this.take('.') && !this.skip(DIGITS)) this.fail('Unterminated fractional number');
    if (!this.take('eE')) return;
    this.take('+-');
    if (!this.skip(DIGITS)) this.fail('Exponent part is missing a number');
  }

  scalar() {
    if (this.take('"')) this.restOfString();
    else if (/[-\d]/.test(this.next)) this.number();
    else if (!WORDS[this.next]) this.unexpected();
    else for (const letter of WORDS[this.next]) if (!this.take(letter)) this.unexpected();
  }

  key(complaint) {
    if (!this.takeToken('"')) this.fail(complaint);
    this.restOfString();
    if (!this.takeToken(':')) this.fail("Expected ':' after property name");
  }

  /** Reads a value, or the start of one, whose closing bracket it then returns. */
  open() {
    if (this.takeToken('[')) return this.takeToken(']') ? undefined : ']';
    if (!this.take('{')) return this.scalar();
    if (this.takeToken('}')) return undefined;
    this.key("Expected property name or '}'");
    return '}';
  }

  document() {
    const closers = [];
    do {
      for (let closer; (closer = this.open()); ) closers.push(closer);
      if (closers.length) this.skip(MORE_ITEMS[closers.at(-1)]);
      while (closers.length && !this.takeToken(',')) {
        const closer = closers.pop();
        if (!this.take(closer)) this.fail(`Expected ',' or '${closer}' after ${closer === ']' ? 'array element' : 'property value'}`);
      }
      if (closers.at(-1) === '}') this.key('Expected double-quoted property name');
    } while (closers.length);
    this.skip(SPACE);
    if (this.next) this.fail('Unexpected non-whitespace character', 'after JSON');
  }
}

/** Throws the SyntaxError for the first fault in `text`. */
exports.throwParseError = (text) => new Scanner(text).document();

/** Throws the TypeError for `value`, which holds itself. `path` lists the objects being written, outermost first. */
exports.throwCycleError = (path, value) => {
  const circle = path.slice(path.indexOf(value));
  const kind = (object) => `object with constructor '${object.constructor?.name ?? 'Object'}'`;
  const edge = (holder, held) => {
    const key = Object.keys(holder).find((name) => Object.getOwnPropertyDescriptor(holder, name).value === held);
    return Array.isArray(holder) ? `index ${key}` : key ? `property '${key}'` : '<anonymous>';
  };
  const steps = circle.slice(1).map((object, i) => `    |     ${edge(circle[i], object)} -> ${kind(object)}`);
  if (steps.length > 2) steps.splice(1, steps.length - 2, '    |     ...');
  throw new TypeError(['Converting circular structure to JSON', `    --> starting at ${kind(value)}`, ...steps, `    --- ${edge(circle.at(-1), value)} closes the circle`].join('\n'));
};
