// TypeScript to JavaScript. Types become spaces, so every line, and nearly every column, stays where it was.

const { parse, TokenType: tt } = require('packages/sucrase');
const { Source } = require('typescript/source');

const MODIFIERS = new Set([tt._public, tt._private, tt._protected, tt._readonly, tt._override, tt.nonNullAssertion]);
const CONTINUES_A_LINE = new Set([tt.parenL, tt.bracketL, tt.backQuote, tt.star]);
const NAMESPACE = /\b(export[ \t]+)?(declare[ \t]+)?(?:namespace|module)[ \t]+([\w$\x80-\uffff.]+)\s*(?=\{)/g;

function syntaxError(message, code, at, filename) {
  const lines = code.slice(0, at).split('\n');
  const error = new SyntaxError(message);
  error.stack = `SyntaxError: ${message}\n    at ${filename}:${lines.length}:${lines.at(-1).length + 1}`;
  return error;
}

/** Sucrase takes a namespace to hold only types, so it is shown each one as `;` and a block. */
function hideNamespaces(code, headers) {
  if (!code.includes('namespace') && !code.includes('module ')) return code;
  return code.replace(NAMESPACE, (header, exported, declared, path, at) => {
    if (declared) return header;
    headers.set(at, { isExported: Boolean(exported), path: path.split('.'), end: at + header.length });
    return `;${header.slice(1).replace(/./g, ' ')}`;
  });
}

function tokenize(code, headers, filename) {
  try {
    return parse(hideNamespaces(code, headers), false, true, false).tokens;
  } catch (error) {
    if (error.pos === undefined) throw error;
    throw syntaxError(error.message.replace(/ \(\d+:\d+\)$/, ''), code, error.pos, filename);
  }
}

/** Whether taking these types out could join two statements or class members. */
function needsSemicolon(source, first, next) {
  const word = source.text(first);
  const following = source.tokens[next].type;
  if (word === '<') return false;
  if (source.tokens[next - 1].type === tt.semi) return true;
  if (/^\w/.test(word) && !/^(as|satisfies|implements|this)$/.test(word)) return true;
  if (source.isKey(first - 1)) return following !== tt.eq && following !== tt.parenL;
  return CONTINUES_A_LINE.has(following) && source.breaksLine(next - 1, next);
}

/** Returns the first token after the types. No line may end before `=>`, or between `async` and `(`. */
function dropTypes(source, first) {
  const { tokens } = source;
  const next = source.skipTypes(first);
  if (tokens[next].type === tt.arrow && source.breaksLine(first - 1, next)) {
    source.drop(first - 1, next - 1);
    source.replace(next, ') =>');
  } else if (tokens[first].type === tt.lessThan && tokens[next].type === tt.parenL && source.breaksLine(first, next)) {
    source.drop(first, next, '(');
  } else {
    source.drop(first, next - 1, needsSemicolon(source, first, next) ? ';' : '');
  }
  return next;
}

/** An abstract or declared field must not be defined. Returns the token after its name. */
function dropField(source, modifier) {
  let key = modifier;
  while (source.tokens[key].contextId === null) key++;
  const last = source.tokens[key].type === tt.bracketL ? source.closer(key) : key;
  source.drop(source.tokens[modifier - 1].type === tt._static ? modifier - 1 : modifier, last, ';');
  return last + 1;
}

/** Deals with the token at `i`, which is no type, and returns the next one to look at. */
function convert(source, i, filename) {
  const { tokens, block } = source;
  const { type, start } = tokens[i];
  switch (type) {
    case tt._abstract:
    case tt._declare:
      if (tokens[i + 1].type !== tt._class) return dropField(source, i);
      source.drop(i, i);
      break;
    case tt._enum:
      require('typescript/values').convertEnum(source, i);
      break;
    case tt._class:
    case tt._function:
      if (tokens[i + 1].type === tt.name) block.declared.set(source.text(i + 1), new Map());
      break;
    case tt._import:
      return require('typescript/modules').convertImport(source, i);
    case tt._export:
      if (!block.namespace) return require('typescript/modules').convertExport(source, i);
      require('typescript/values').exportFromNamespace(source, i);
      break;
    case tt.at:
      throw syntaxError('Decorators are not supported, as in Node. Call the decorating function yourself.', source.code, start, filename);
    default:
      source.drop(i, i);
      if (type !== tt.nonNullAssertion && tokens[block.opener].type === tt.parenL) require('typescript/values').parameterProperty(source, i);
  }
  return i + 1;
}

const CONVERTED = new Set([...MODIFIERS, tt._abstract, tt._declare, tt._enum, tt._class, tt._function, tt._import, tt._export, tt.at]);

/** Throws a SyntaxError that is placed in `filename`. Imports and exports of values stay as they are. */
function strip(code, filename) {
  const headers = new Map();
  const tokens = tokenize(code, headers, filename);
  const source = new Source(code, tokens);
  const { braceL, dollarBraceL, braceR, parenL, parenR, semi } = tt;
  for (let i = 0; i < tokens.length; ) {
    const { type, isType, start } = tokens[i];
    if (isType) {
      i = dropTypes(source, i);
    } else if (CONVERTED.has(type)) {
      i = convert(source, i, filename);
    } else if (type === semi && headers.has(start)) {
      require('typescript/values').openNamespace(source, i, headers.get(start));
      i += 2;
    } else {
      if (type === braceL || type === dollarBraceL || type === parenL) source.open(i);
      else if (type === braceR || type === parenR) source.close(i);
      i++;
    }
  }
  return source.toString();
}

module.exports = { strip };
