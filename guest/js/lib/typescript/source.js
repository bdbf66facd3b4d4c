// A TypeScript text, its tokens, and the changes to make in it. Tokens are named by their index.

const { IdentifierRole, TokenType: tt } = require('packages/sucrase');

const OPENERS = new Set([tt.parenL, tt.bracketL, tt.braceL, tt.dollarBraceL]);
const CLOSERS = new Set([tt.parenR, tt.bracketR, tt.braceR]);

const blank = (text) => (text.includes('\n') ? text.replace(/./g, ' ') : ' '.repeat(text.length));

/** What lies between braces or parentheses. */
class Block {
  constructor(outer, opener) {
    this.outer = outer;
    this.opener = opener;
  }

  /** The classes, functions, enums and namespaces so far, which a later one may merge with, and the members of each. */
  get declared() {
    return (this.names ??= new Map());
  }
}

class Source {
  constructor(code, tokens) {
    this.code = code;
    this.tokens = tokens;
    this.block = new Block(undefined, -1);
    this.edits = [];
    this.namespaces = new Set();
  }

  text(i) {
    return this.code.slice(this.tokens[i].start, this.tokens[i].end);
  }

  isKey(i) {
    return this.tokens[i]?.identifierRole === IdentifierRole.ObjectKey;
  }

  breaksLine(from, to) {
    return this.code.slice(this.tokens[from].end, this.tokens[to].start).includes('\n');
  }

  skipTypes(i) {
    while (this.tokens[i].isType && this.tokens[i].type !== tt.eof) i++;
    return i;
  }

  closer(opener) {
    for (let i = opener, depth = 0; ; i++) {
      depth += OPENERS.has(this.tokens[i].type) - CLOSERS.has(this.tokens[i].type);
      if (depth === 0) return i;
    }
  }

  open(i) {
    this.block = new Block(this.block, i);
  }

  close(i) {
    const { block } = this;
    this.block = block.outer;
    block.onClose?.(i);
  }

  /** Puts `text` in place of the tokens from `first` to `last`, and spaces for the rest. */
  drop(first, last, text = '') {
    this.edits.push({ start: this.tokens[first].start, end: this.tokens[last].end, text });
  }

  replace(i, text) {
    this.drop(i, i, text);
  }

  append(i, text) {
    this.edits.push({ start: this.tokens[i].end, end: this.tokens[i].end, text });
  }

  toString() {
    let out = '';
    let at = 0;
    for (const { start, end, text } of this.edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
      const spaces = blank(this.code.slice(start, end));
      const lineEnd = text ? spaces.search(/[^ ]|$/) : 0;
      out += this.code.slice(at, start) + text + spaces.slice(Math.min(text.length, lineEnd));
      at = end;
    }
    return out + this.code.slice(at);
  }
}

module.exports = { Source };
