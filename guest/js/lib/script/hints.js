// Notes for the slips that models often make.

const core = binding('core');

const SHELL_WORDS =
  'ls|cat|echo|printf|grep|rg|cd|pwd|find|sed|awk|jq|curl|wget|mkdir|rm|cp|mv|head|tail|wc|sort|touch|chmod|tar|seq|date|git|npm|pip|python3?|node|bash|sh|tool';
const SHELL = new RegExp(String.raw`^#!.*sh\b|^(?:\$ )?(?:${SHELL_WORDS})(?:\s*$|\s+[^=(.\s]|\s+\.[\s/.])|^set -[eux]|^\w+=\$\(|; *(?:do|then)\b`, 'm');
const PYTHON = /^\s*(?:def \w+\(.*\).*:\s*$|from [\w.]+ import |import [\w.]+(?: as \w+)?\s*$|print\(|for \w+(?:, \w+)* in .*:\s*$)/m;

function otherLanguage(language) {
  if (/^(sh|bash|shell|zsh|console)$/i.test(language)) core.note('This looks like a shell script, but it was sent as JavaScript. Send it with lang "sh".');
  else core.note(`This sandbox does not run ${language}. Write the script in JavaScript.`);
}

function unawaited(calls) {
  const { readPlace, describePlace } = require('script/places');
  const [name, at] = calls[0];
  const place = at && readPlace(at);
  const where = place ? ` (${describePlace(place, core.script())})` : '';
  core.note(`Nothing awaited the call to ${name}${where}. A tool returns a promise: put \`await\` before the call.`);
}

function noResult(variables) {
  const names = Object.keys(variables);
  if (!names.length) return;
  const listed = names.slice(0, 20).join(', ') + (names.length > 20 ? ` and ${names.length - 20} more` : '');
  const advice = names.every((name) => typeof variables[name] === 'function')
    ? `To run a function, call it: \`await ${names.at(-1)}()\`.`
    : 'To see one, end the script with it.';
  core.note(`The script gave no result. It set ${listed}, which later runs can use. ${advice}`);
}

function nearestTool(name) {
  const native = binding('tools');
  const message = native.parts('') && native.explainUnknown(name);
  if (message?.includes('Did you mean')) core.note(message);
}

function isHidden(name) {
  try {
    return (0, eval)(name) !== builtins[name];
  } catch {
    return true; // declared, but not yet set
  }
}

/** A variable outlives its run, so one named as a tool or a global goes on hiding that. */
function hiddenName({ message }) {
  const early = /^Cannot access '(.+)' before initialization/.exec(message)?.[1];
  if (early && binding('tools').kind(early)) core.note(`The variable ${early} hides the tool of that name. Write \`tools.${early}\` for the tool.`);
  const name = /^(tools|process)\./.exec(message)?.[1];
  if (!name || !isHidden(name)) return;
  const remedy = name === 'tools' ? 'Call a tool by its name alone, without `tools.`' : "Use `require('node:process')`";
  core.note(`This or an earlier script set its own \`${name}\`, which hides the built-in one. ${remedy}.`);
}

function forError(error, isRejection) {
  const calls = binding('tools').unawaited();
  if (calls) unawaited(calls);
  else if (isRejection && !core.script().isProgram) core.note('A promise was rejected, and nothing awaited or caught it. Put `await` before the call that made it.');
  if (error instanceof TypeError || error instanceof ReferenceError) hiddenName(error);
  if (!(error instanceof SyntaxError || error instanceof ReferenceError)) return;
  const { code } = core.script();
  const missing = /^(\S+) is not defined/.exec(error.message)?.[1];
  const isPlainlyJavaScript = /^\s*(?:const|let) |^import .* from ['"]/m.test(code) || /\brequire\(['"]/.test(code);
  if (!isPlainlyJavaScript && SHELL.test(code.trimStart().slice(0, 400))) otherLanguage('sh');
  else if (!isPlainlyJavaScript && PYTHON.test(code)) otherLanguage('Python');
  else if (missing && binding('modules').has(`node/${missing}`)) core.note(`To use ${missing}, load it first: const ${missing} = require('node:${missing}');`);
  else if (missing) nearestTool(missing);
}

module.exports = { otherLanguage, unawaited, noResult, forError };
