// Sucrase's parser becomes the asset js/packages/sucrase. It is loaded and run once for a short script, with no JIT, so
// it is trimmed to that: TypeScript alone, constants written in place, and no table that is filled in a loop.
import { readFileSync } from 'node:fs';
import { moduleCompiler } from '../../tools/lib/bytecode.mjs';
import { nodeModules, requirePackage } from '../../tools/lib/dependencies.mjs';

const ENTRY = `
  export { parse } from 'sucrase/dist/esm/parser/index.js';
  export { IdentifierRole, isDeclaration } from 'sucrase/dist/esm/parser/tokenizer/index.js';
  export { TokenType } from 'sucrase/dist/esm/parser/tokenizer/types.js';`;

const original = (path) => requirePackage(`sucrase/dist/parser/${path}`);
const { TokenType } = original('tokenizer/types');
const CONSTANTS = { tt: TokenType, TokenType, ...original('tokenizer/keywords'), charCodes: original('util/charcodes').charCodes };
const DIALECT = { isJSXEnabled: false, isFlowEnabled: false, isTypeScriptEnabled: true };

const namesOf = (table) => JSON.stringify(Object.fromEntries(Object.entries(table).filter(([, value]) => typeof value === 'number')));
const TOKEN = `({ type: state.type, contextualKeyword: state.contextualKeyword, start: state.start, end: state.end,
  scopeDepth: state.scopeDepth, isType: state.isType, identifierRole: null, contextId: null })`;

/** For each file: what to find, which must be there, and what to put in its place. */
const EDITS = {
  'util/identifier.js': [[/for \(let i = 128;[^}]*\}/, 'IS_IDENTIFIER_CHAR.fill(1, 128);']],
  'util/charcodes.js': [[/^export var charCodes;[^]*?^\}\)\(charCodes.*/m, '']],
  'tokenizer/keywords.js': [[/^export var ContextualKeyword;[^]*/m, '']],
  'tokenizer/types.js': [[/^export var TokenType;[^]*?^\}\)\(TokenType.*/m, `export const TokenType = ${namesOf(TokenType)};`]],
  'tokenizer/index.js': [[/new Token\(\)/g, TOKEN]],
  'tokenizer/readWordTree.js': [[/new Int32Array\(\[[^]*\]\)/, sparse(original('tokenizer/readWordTree').READ_WORD_TREE)]],
};

/** Nearly all of the keyword table is -1. */
function sparse(table) {
  const stores = [...table].flatMap((value, i) => (value === -1 ? [] : `t[${i}] = ${value};`));
  return `((t) => { ${stores.join('')} return t; })(new Int32Array(${table.length}).fill(-1))`;
}

function trimmed(path) {
  let text = readFileSync(path, 'utf8');
  for (const [pattern, replacement] of EDITS[path.split('/parser/')[1]] ?? []) {
    if (text.search(pattern) < 0) throw new Error(`${path} no longer has ${pattern}`);
    text = text.replace(pattern, replacement);
  }
  return text
    .replace(/\b(tt|TokenType|ContextualKeyword|charCodes)\.(\w+)/g, (_, table, name) => `(${CONSTANTS[table][name]})`)
    .replace(/(?<=if \(|&& |\|\| |!)is\w+Enabled\b/g, (name) => DIALECT[name])
    .replace(/\bmatch\((\(\d+\))\)/g, text.includes('state.') ? '(state.type === $1)' : '$&');
}

async function bundle(contents, plugins = []) {
  const { outputFiles } = await requirePackage('esbuild').build({
    stdin: { contents, resolveDir: nodeModules },
    plugins,
    bundle: true,
    format: plugins.length ? 'esm' : 'cjs',
    minifySyntax: true,
    minifyIdentifiers: !plugins.length,
    write: false,
    logLevel: 'error',
  });
  return outputFiles[0].text;
}

export default async function (compilerPath) {
  const trim = { name: 'trim', setup: (build) => build.onLoad({ filter: /./ }, ({ path }) => ({ contents: trimmed(path) })) };
  // The second pass drops what only the other dialects called.
  const text = await bundle(await bundle(ENTRY, [trim]));
  return [['js/packages/sucrase', await moduleCompiler(compilerPath)('sucrase', text)]];
}
