// Scripts as models write them, where that is not yet a script for the engine. Every line keeps its number.

const core = binding('core');

const FENCED = /^[ \t\uFEFF]*(`{3,})[ \t]*([\w+-]*)[^\n`]*\n([^]*?)(?:^[ \t]*\1[ \t\r]*$|\1\s*(?![^])|(?![^]))/gm;
const ON_ONE_LINE = /^(\s*)```(?:(?:js|javascript|ts|typescript)\s)?(.*)```\s*$/;
const OUR_LANGUAGES = /^(|[mc]?[jt]s|javascript|typescript|node|nodejs)$/i;

/** The code inside a markdown fence, or undefined if there is no fence. Prose around it is left out. */
function unfenced(code) {
  const short = ON_ONE_LINE.exec(code);
  if (short) return short[1] + short[2];
  const blocks = [...code.matchAll(FENCED)];
  if (!blocks.length) return undefined;
  if (blocks.length > 1) throw new SyntaxError(`There are ${blocks.length} fenced blocks here. Send one script, with nothing around it.`);
  const [{ 2: language, 3: body, index }] = blocks;
  if (!OUR_LANGUAGES.test(language)) {
    require('script/hints').otherLanguage(language);
    throw new SyntaxError(`The fence says that this is ${language}, but it was sent as JavaScript.`);
  }
  return `${code.slice(0, index).replace(/[^\n]/g, '')}\n${body}`;
}

/** A fence inside a script's own string is not one around it, so what comes first must read as prose. */
function isInMarkdown(code) {
  const start = code.search(/^[ \t\uFEFF]*```/m);
  return start >= 0 && !/[;={]/.test(code.slice(0, start));
}

const outOfMarkdown = (code) => (isInMarkdown(code) ? unfenced(code) : undefined) ?? code;

/** Whether nothing is wrong with the script before its end. */
function isUnfinished(code, { message, stack }) {
  if (message === 'unexpected end of string') return code.split('`').length % 2 === 0;
  if (message === 'unexpected end of comment') return true;
  const [, line, column] = /:(\d+):(\d+)\)?$/m.exec(stack) ?? [];
  const lines = code.trimEnd().split('\n');
  return line > lines.length || (Number(line) === lines.length && column > encodeURI(lines.at(-1).toWellFormed()).replace(/%../g, ' ').length);
}

/** The script as JavaScript, cut around its imports and exports. */
function piecesOfScript() {
  const { code, file } = core.script();
  const text = outOfMarkdown(code).replace(/\breturn$/, '$&;'); // the engine inserts no semicolon there
  try {
    return require('modules/dialects').withOrWithoutTypes(text, file, (plain) => binding('modules').split(plain, file));
  } catch (error) {
    if (!(error instanceof SyntaxError) || !isUnfinished(text, error)) throw error;
    throw Object.assign(new SyntaxError('Unexpected end of input'), { stack: error.stack.replace(error.message, 'Unexpected end of input') });
  }
}

/** The text to compile in place of a script that does not compile as it is. */
function rewrite() {
  const pieces = piecesOfScript();
  return pieces.length > 1 ? require('script/imports').rejoin(pieces) : pieces[0];
}

const COMMENTS = String.raw`(?:\s|//[^\n]*\n?|/\*[^]*?\*/)*`;

/** A script that is nothing but a function is meant to be called. So is a default export that it ends with. */
function callIfAlone(value) {
  const pieces = piecesOfScript();
  const text = pieces.filter((_, i) => i % 2 === 0).join('');
  const source = Function.prototype.toString.call(value);
  const at = text.indexOf(source);
  const isAlone =
    at >= 0 &&
    new RegExp(String.raw`^${COMMENTS}\(?\s*$`).test(text.slice(0, at)) &&
    new RegExp(String.raw`^\s*\)?\s*;?${COMMENTS}$`).test(text.slice(at + source.length));
  const isMeant = isAlone || (pieces.length > 1 && require('script/imports').isUncalledDefault(pieces, value));
  return isMeant ? value(...(value.length === 1 && /^[^,=]*\btools\b/.test(source) ? [tools] : [])) : value;
}

module.exports = { rewrite, callIfAlone, outOfMarkdown };
