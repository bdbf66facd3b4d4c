// Turns a module's `import` and `export` into what a global script may say, so that its names outlive the run.
// Every line keeps its number.

const TOKENS = /\/\/.*|\/\*[^]*?\*\/|(?:'(?:\\[^]|[^'\\])*'|"(?:\\[^]|[^"\\])*"|[{},*;:]|[^\s{},*;:'"/]+)/g;
const DEFAULT = /^export(?:\s|\/\/.*|\/\*[^]*?\*\/)+default\b/;
const DECLARATION = /^\s*(?:(?:async\s+)?function\b[\s*]*|class\s+(?!extends\b))([\p{ID_Continue}$]+)/u;

const blank = (text) => text.replace(/[^\n]/g, ' ');
const isQuoted = (token) => token[0] === '"' || token[0] === "'";
const tokensOf = (statement) => statement.match(TOKENS).filter((token) => token[0] !== '/');

/** `tokens` are those between `import` and `from`. Returns the namespace's name, and [exported, local] pairs. */
function bindingsOf(tokens) {
  const pairs = [];
  let space;
  for (let i = 0, inBraces = false; i < tokens.length; i++) {
    const token = tokens[i];
    if (token === '{') inBraces = true;
    else if (token === '*') space = tokens[(i += 2)];
    else if (token === ',' || token === '}') continue;
    else if (!inBraces) pairs.push(['default', token]);
    else pairs.push([isQuoted(token) ? token.slice(1, -1) : token, tokens[i + 1] === 'as' ? tokens[(i += 2)] : token]);
  }
  return { space, pairs };
}

function convertImport(statement) {
  const tokens = tokensOf(statement);
  const at = tokens.findIndex((token, i) => isQuoted(token) && (i === 1 || (tokens[i - 1] === 'from' && tokens[i - 2] !== '{')));
  if (at < 0) return '';
  const { space, pairs } = bindingsOf(tokens[0] === 'import' ? tokens.slice(1, at - 1) : []);
  const names = JSON.stringify(JSON.stringify(pairs.map(([name]) => name)));
  const call = `await import(${tokens[at]}, { with: { names: ${names} } })`;
  const pattern = `{ ${pairs.map(([name, local]) => `${JSON.stringify(name)}: ${local}`).join(', ')} }`;
  return `const ${space ? `${space} = ${call}, ${pattern} = ${space}` : `${pattern} = ${call}`};`;
}

/** The exported value becomes the statement's own, and so perhaps the script's. */
function convertDefault(statement) {
  const { 0: words } = DEFAULT.exec(statement);
  const rest = statement.slice(words.length);
  const name = DECLARATION.exec(rest)?.[1];
  return name ? `;${blank(words.slice(1))}${rest};${name};` : `;0,${blank(words.slice(3))}${rest};`;
}

function convert(statement) {
  if (statement === 'export') return `;${blank(statement.slice(1))}`;
  if (DEFAULT.test(statement)) return convertDefault(statement);
  return `;${convertImport(statement)}${statement.replace(/[^\n]/g, '')}`;
}

/** `pieces` are what the binding's split() gives. */
const rejoin = (pieces) => pieces.map((piece, i) => (i % 2 ? convert(piece) : piece)).join('');

/** Whether `value` is the function that the script exports as its default, and the script does not call it. */
function isUncalledDefault(pieces, value) {
  const statement = pieces.find((piece, i) => i % 2 && DEFAULT.test(piece));
  if (!statement) return false;
  const exported = statement.replace(DEFAULT, '').replace(/;$/, '').trim();
  const source = Function.prototype.toString.call(value);
  if (source.startsWith('class') || (exported !== value.name && !exported.includes(source))) return false;
  return !value.name || !new RegExp(String.raw`(?<![\w$.])${RegExp.escape(value.name)}\s*\(`).test(pieces.join('').replace(source, ''));
}

module.exports = { isUncalledDefault, rejoin, withoutModuleSyntax: (code, file) => rejoin(binding('modules').split(code, file)) };
