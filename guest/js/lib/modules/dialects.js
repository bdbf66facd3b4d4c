// Tells CommonJS from an ES module, and JavaScript from TypeScript, as Node does: by a file's name, or else by trying.

const native = binding('modules');

const isTypeScript = (file) => file.endsWith('.ts') || file.endsWith('.mts') || file.endsWith('.cts');

/** How far into the file a parser came. */
function reach(error) {
  const place = require('script/places').placesIn(error)[0];
  return place ? place.line * 2 ** 24 + place.column : 0;
}

const countTypeArguments = (text) => text.split('(').filter((part) => part.endsWith('>') && native.mayHaveTypeArguments(`(${part}(`)).length;

/** For a source that JavaScript might take in another sense, as it does f<T>(x). One in a string or comment is no reason. */
function strippedIfPossible(source, file) {
  try {
    const stripped = require('typescript').strip(source, file);
    return countTypeArguments(stripped) < countTypeArguments(source) ? stripped : source;
  } catch (error) {
    if (error instanceof SyntaxError) return source;
    throw error;
  }
}

/** Calls `attempt` with the source and, if that has a syntax error, again with its types taken out. */
function withOrWithoutTypes(source, file, attempt) {
  if (source.includes('RegExp.') && /RegExp\.(?:\$|input|last[MP]|(?:left|right)Context)/.test(source)) require('last-match');
  if (isTypeScript(file)) return attempt(require('typescript').strip(source, file));
  let plainError;
  try {
    return attempt(native.mayHaveTypeArguments(source) ? strippedIfPossible(source, file) : source);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    plainError = error;
  }
  try {
    return attempt(require('typescript').strip(source, file));
  } catch (error) {
    throw error instanceof SyntaxError && reach(error) <= reach(plainError) + 1 ? plainError : error;
  }
}

function compileBody(source, file) {
  const wrapper = `function (exports, require, module, __filename, __dirname) {\n${source}\n}`;
  const body = native.evaluateWrapped(`[${wrapper}]`, file)[0];
  // Stray brackets in the source could close the wrapper and open another.
  if (typeof body !== 'function' || Function.prototype.toString.call(body).length !== wrapper.length) throw new SyntaxError("Unexpected token '}'");
  return body;
}

function detect(source, file, type) {
  let failure;
  try {
    if (type !== 'module') return { body: compileBody(source, file) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    failure = error;
  }
  const hasModuleSyntax = native.split(source, file).length > 1;
  if (type !== 'commonjs') return { source };
  if (hasModuleSyntax) failure.message = 'Cannot use import statement outside a module';
  throw failure;
}

/** Returns { body } for CommonJS and { source } for an ES module. `declared` is a "type" as in package.json. */
function classify(source, file, declared) {
  if (source[0] === '\ufeff') source = source.slice(1);
  if (source.startsWith('#!')) source = `//${source.slice(2)}`;
  const extension = file.slice(-4);
  const type = extension === '.mjs' || extension === '.mts' ? 'module' : extension === '.cjs' || extension === '.cts' ? 'commonjs' : declared;
  return withOrWithoutTypes(source, file, (plain) => detect(plain, file, type));
}

const readText = (file) => require('fs/contents').readFile(file, 'utf8');
const declaredType = (file) => require('modules/resolve').nearestManifest(require('modules/commonjs').folderOf(file))?.type;

/** As classify(), or { json }. */
function readFile(file) {
  const text = readText(file);
  if (!file.endsWith('.json')) return classify(text, file, declaredType(file));
  try {
    return { json: JSON.parse(text[0] === '\ufeff' ? text.slice(1) : text) };
  } catch (error) {
    error.message = `${file}: ${error.message}`;
    throw error;
  }
}

module.exports = { classify, declaredType, readFile, readText, withOrWithoutTypes };
