// The TypeScript that does something at run time: enums, namespaces and parameter properties.

const { isDeclaration, TokenType: tt } = require('packages/sucrase');

const NAMESPACE = '$namespace';
const RESERVED = /^(arguments|await|break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|eval|export|extends|false|finally|for|function|if|implements|import|in|instanceof|interface|let|new|null|package|private|protected|public|return|static|super|switch|this|throw|true|try|typeof|var|void|while|with|yield)$/;
const ADD_MEMBER = '(name, value = $last + 1) => ($enum[name] = value, typeof value !== "string" && ($enum[value] = name), $last = value)';

/** The members that earlier declarations of this name gave it, or undefined if this is the first. */
function earlierMembers(block, name) {
  return block.declared.get(name) ?? block.namespace?.members.get(name)?.members;
}

function declare(block, name) {
  const members = earlierMembers(block, name) ?? new Map();
  block.declared.set(name, members);
  return members;
}

const inherited = (names, from) => (names.length ? `const { ${names.join(', ')} } = ${from}; ` : '');

/** Returns the token after the member. */
function convertMember(source, i, members) {
  const { tokens } = source;
  const name = source.text(i);
  const isString = tokens[i].type === tt.string;
  const isVariable = !isString && !RESERVED.test(name);
  const call = `${isVariable ? `const ${name} = ` : ''}$add(${isString ? name : `"${name}"`}`;
  if (isVariable) members.set(name, {});
  const hasValue = tokens[i + 1].type === tt.eq;
  const next = hasValue ? tokens[i + 1].rhsEndIndex : i + 1;
  source.replace(i, hasValue ? call : `${call});`);
  if (hasValue) {
    source.replace(i + 1, ',');
    source.append(next - 1, ');');
  }
  if (tokens[next].type !== tt.comma) return next;
  source.drop(next, next);
  return next + 1;
}

function convertEnum(source, keyword) {
  const { tokens, block } = source;
  const name = source.text(keyword + 1);
  const isFirst = !earlierMembers(block, name);
  const members = declare(block, name);
  const earlier = inherited([...members.keys()], '$enum');
  let first = tokens[keyword - 1]?.type === tt._const ? keyword - 1 : keyword;
  if (!isFirst && !block.namespace && tokens[first - 1]?.type === tt._export) first--;
  source.drop(first, keyword + 1, `${isFirst ? `let ${name} = {}` : ''}; { const $enum = ${name}; let $last = -1; const $add = ${ADD_MEMBER}; ${earlier}`);
  let i = keyword + 3;
  while (tokens[i].type !== tt.braceR) i = convertMember(source, i, members);
  source.append(i, ' void 0 }');
}

/** The names that the `const`, `let` or `var` at `keyword` declares. */
function* variablesOf(source, keyword) {
  const { tokens } = source;
  const { scopeDepth } = tokens[keyword];
  const ends = [tt._const, tt._let, tt._var, tt._export, tt.semi];
  const leadsName = [tt.comma, tt.braceL, tt.bracketL, tt.colon, tt.ellipsis];
  for (let i = keyword + 1; tokens[i].scopeDepth >= scopeDepth; i++) {
    if (tokens[i].scopeDepth > scopeDepth || tokens[i].isType) continue;
    if (ends.includes(tokens[i].type)) return;
    const isPlaced = i === keyword + 1 || leadsName.includes(tokens[i - 1].type);
    if (isPlaced && isDeclaration(tokens[i]) && tokens[i + 1].type !== tt.arrow) yield source.text(i);
  }
}

function exportFromNamespace(source, keyword) {
  const { tokens } = source;
  const { exported } = source.block.namespace;
  const kind = tokens[keyword + 1].type;
  source.drop(keyword, keyword, ';');
  if ([tt._const, tt._let, tt._var].includes(kind) && tokens[keyword + 2].type !== tt._enum) {
    for (const name of variablesOf(source, keyword + 1)) exported.set(name, { isMutable: kind !== tt._const });
    return;
  }
  let name = keyword + 1;
  while (tokens[name].type !== tt.name || source.text(name) === 'async') name++;
  exported.set(source.text(name), { isMutable: false });
}

/** Members are accessors while the namespace runs. Those that cannot change then become plain properties. */
function namespaceEnds(source, block, closer) {
  const { members, exported } = block.namespace;
  const own = new Set();
  for (const [i, token] of source.tokens.slice(block.opener, closer).entries()) {
    const at = block.opener + i;
    const merges = source.tokens[at - 1].type === tt._enum;
    if (token.scopeDepth === source.tokens[closer].scopeDepth && isDeclaration(token) && !merges) own.add(source.text(at));
  }
  const define = (name, how) => `Object.defineProperty(${NAMESPACE}, "${name}", { ${how}, enumerable: true, configurable: true }); `;
  let head = inherited([...members].filter(([name, member]) => !member.isMutable && !own.has(name)).map(([name]) => name), NAMESPACE);
  let tail = '';
  for (const [name, { isMutable }] of exported) {
    head += define(name, `get: () => ${name}, set: ($value) => ${name} = $value`);
    if (!isMutable) tail += define(name, `value: ${name}, writable: true`);
    members.set(name, { isMutable, members: block.declared.get(name) });
  }
  return [head, tail];
}

/** `header` is the token that stands for all that comes before the brace. */
function openNamespace(source, header, { path, isExported, end }) {
  const { tokens, block: outer } = source;
  const [name, ...inner] = path;
  const isFirst = !earlierMembers(outer, name);
  let members = declare(outer, name);
  for (const part of inner) {
    if (!members.get(part)?.members) members.set(part, { members: new Map() });
    members = members.get(part).members;
  }
  tokens[header].end = end;
  source.namespaces.add(name);
  source.open(header + 1);
  const { block } = source;
  block.namespace = { members, exported: new Map() };
  block.onClose = (closer) => {
    const hasValues = tokens.slice(header + 2, closer).some((token) => !token.isType && token.type !== tt.semi);
    if (!hasValues) {
      for (const i of [header, header + 1, closer]) tokens[i].isType = true;
      if (isFirst) outer.declared.delete(name);
      source.drop(header, header, ';');
      return;
    }
    if (isExported) outer.namespace?.exported.set(name, { isMutable: false });
    const [head, tail] = namespaceEnds(source, block, closer);
    const objects = path.map((_, i) => path.slice(0, i + 1).join('.') + (i ? ' ??= {}' : ''));
    const declaration = isFirst ? `${isExported && !outer.namespace ? 'export ' : ''}let ${name} = {}` : '';
    source.replace(header, `${declaration}; ((${path.join(', ')}) => ((${NAMESPACE}) =>`);
    source.append(header + 1, head);
    source.replace(closer, `; ${tail}})(${path.at(-1)}))(${objects.join(', ')});`);
  };
}

/** `modifier` is in the parameters of a constructor. */
function parameterProperty(source, modifier) {
  const { tokens, block } = source;
  if (tokens[modifier + 1].type !== tt.name) return;
  if (!block.properties) {
    block.properties = [];
    block.onClose = (closer) => {
      const body = source.skipTypes(closer + 1);
      const call = tokens.slice(body, source.closer(body)).findIndex((token, i) => token.type === tt._super && tokens[body + i + 1].type === tt.parenL);
      const assignments = block.properties.map((name) => `this.${name} = ${name}`).join(', ');
      if (call < 0) source.append(body, `${assignments};`);
      else source.append(source.closer(body + call + 1), `, ${assignments}`);
      source.append(block.outer.opener, `${block.properties.join('; ')};`);
    };
  }
  block.properties.push(source.text(modifier + 1));
}

module.exports = { convertEnum, openNamespace, exportFromNamespace, parameterProperty };
