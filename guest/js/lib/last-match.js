// RegExp.$1 and its kin. Keeping them slows every match, so this is loaded only for a source that names one.

const { divert } = binding('modules');

const { exec } = RegExp.prototype;
let last = { groups: [''], index: 0, input: '' };

function execAndKeep(text) {
  const match = exec.call(this, text);
  if (match) last = { groups: [...match], index: match.index, input: match.input };
  return match;
}

RegExp.prototype.exec = divert(exec, execAndKeep);

function define(names, read) {
  for (const name of names) Object.defineProperty(RegExp, name, { get: () => read() ?? '', configurable: true });
}

for (let n = 1; n <= 9; n++) define([`$${n}`], () => last.groups[n]);
define(['input', '$_'], () => last.input);
define(['lastMatch', '$&'], () => last.groups[0]);
define(['lastParen', '$+'], () => last.groups.slice(1).at(-1));
define(['leftContext', '$`'], () => last.input.slice(0, last.index));
define(['rightContext', "$'"], () => last.input.slice(last.index + last.groups[0].length));
