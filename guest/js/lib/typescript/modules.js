// Takes types out of imports and exports, also where they are not marked as types.

const { IdentifierRole: Role, isDeclaration, TokenType: tt } = require('packages/sucrase');

function survey(source) {
  const names = { used: new Set(), declared: new Set(), inTypes: new Set() };
  source.tokens.forEach((token, i) => {
    const role = token.identifierRole;
    if (token.type !== tt.name) return;
    if (token.isType) names.inTypes.add(source.text(i));
    else if (role === Role.Access || role === Role.ObjectShorthand || role === Role.ExportAccess) names.used.add(source.text(i));
    else if (isDeclaration(token) || role === Role.ImportDeclaration) names.declared.add(source.text(i));
  });
  return names;
}

const namesIn = (source) => (source.names ??= survey(source));

/** An unused import that is plainly a value stays, since the next run may want it. */
function isImportedType(source, i) {
  const name = source.text(i);
  const { used, inTypes } = namesIn(source);
  return source.tokens[i].isType || (!used.has(name) && (inTypes.has(name) || /^[A-Z]/.test(name)));
}

/** The last token of a statement that names a module, or that ends in a list at `from`. */
function statementEnd(source, from) {
  const { tokens } = source;
  let last = from;
  if (tokens[last].type === tt.braceL) last = source.closer(last);
  if (tokens[last].type !== tt.braceR || source.text(last + 1) === 'from') {
    while (tokens[last].type !== tt.string) last = tokens[last].type === tt.braceL ? source.closer(last) : last + 1;
    if (/^(with|assert)$/.test(source.text(last + 1)) && tokens[last + 2].type === tt.braceL) last = source.closer(last + 2);
  }
  return last;
}

/** The first and last token of each item between the braces, with its comma. */
function itemsOf(source, opener) {
  const items = [];
  for (let first = opener + 1, i = first, closer = source.closer(opener); i < closer; i++) {
    const hasComma = source.tokens[i].type === tt.comma;
    if (!hasComma && i + 1 < closer) continue;
    items.push({ first, last: i, name: hasComma ? i - 1 : i });
    first = i + 1;
  }
  return items;
}

function dropStatement(source, first, last) {
  source.drop(first, last, ';');
  return last + 1;
}

/** `import a = require('a')` and `import A = B.C`. */
function convertAlias(source, keyword, name) {
  const { tokens } = source;
  const isExported = tokens[keyword - 1]?.type === tt._export;
  if (name === keyword + 1 && (isExported || !isImportedType(source, name))) {
    source.replace(keyword, 'const');
    return keyword + 1;
  }
  let last = name + 2;
  while (tokens[last + 1].type === tt.dot) last += 2;
  return dropStatement(source, isExported ? keyword - 1 : keyword, tokens[last + 1].type === tt.parenL ? last + 3 : last);
}

function convertImport(source, keyword) {
  const { tokens } = source;
  const next = keyword + 1;
  if ([tt.parenL, tt.dot, tt.string].includes(tokens[next].type)) return next;
  if (tokens[next + 1].type === tt.eq) return convertAlias(source, keyword, next);
  if (tokens[next + 2].type === tt.eq) return convertAlias(source, keyword, next + 1);
  const last = statementEnd(source, next);
  if (source.text(next) === 'type' && tokens[next].identifierRole === null) return dropStatement(source, keyword, last);

  const items = [];
  let at = next;
  if (tokens[at].type === tt.name) {
    const hasMore = tokens[at + 1].type === tt.comma;
    items.push({ first: at, last: at + hasMore, name: at });
    at += 1 + hasMore;
  }
  if (tokens[at].type === tt.star) items.push({ first: items.length ? at - 1 : at, last: at + 2, name: at + 2 });
  if (tokens[at].type === tt.braceL) items.push(...itemsOf(source, at));
  const types = items.filter((item) => isImportedType(source, item.name));
  if (types.length && types.length === items.length) return dropStatement(source, keyword, last);
  for (const item of types) source.drop(item.first, item.last);
  return last + 1;
}

function isLocalType(source, i) {
  const name = source.text(i);
  const { declared, inTypes } = namesIn(source);
  return inTypes.has(name) && !declared.has(name) && !source.namespaces.has(name);
}

function convertExport(source, keyword) {
  const { tokens } = source;
  const next = keyword + 1;
  if (tokens[next].type === tt.eq) source.replace(keyword, 'module.exports');
  if (source.text(next) === 'type') return dropStatement(source, keyword, statementEnd(source, next + 1));
  if (tokens[next].type === tt._default && tokens[keyword].rhsEndIndex <= next + 3 && isLocalType(source, next + 1)) {
    return dropStatement(source, keyword, next + 1);
  }
  if (tokens[next].type !== tt.braceL) return next;
  const last = statementEnd(source, next);
  const isLocal = last === source.closer(next);
  for (const item of itemsOf(source, next)) {
    if (tokens[item.first].isType || (isLocal && isLocalType(source, item.first))) source.drop(item.first, item.last);
  }
  return last + 1;
}

module.exports = { convertImport, convertExport };
