// The shell's `node` command.

const core = binding('core');
const files = binding('fs');
const commonjs = require('modules/commonjs');

const EXIT_BAD_OPTION = 9;
const PIPE = 4;
const SHORT = { __proto__: null, '-e': '--eval', '-p': '--print', '-pe': '--print', '-r': '--require', '-c': '--check', '-v': '--version' };
const TAKES_VALUE = ['--eval', '--print', '--require', '--import', '--input-type', '--env-file', '--env-file-if-exists'];
const FLAGS = ['--check', '--version', '--test'];
// These tune V8 or its warnings, or turn on what is always on here.
const HARMLESS =
  /^--(?:no-warnings|no-deprecation|disable-warning=.*|trace-(?:warnings|uncaught|deprecation)|enable-source-maps|max[-_]old[-_]space[-_]size=\d+|stack[-_]size=\d+|test-reporter=spec|unhandled-rejections=(?:throw|strict)|experimental-(?:strip-types|transform-types|modules|json-modules|detect-module|require-module|fetch))$/;
const READS_INPUT_AT_ONCE = /\/dev\/(?:stdin|fd\/0)|\bread(?:File)?(?:Sync)?\(\s*(?:0\b|[\w.]*stdin\.fd)/;

function refuse(message) {
  core.write(2, `node: ${message}\n`);
  core.exit(EXIT_BAD_OPTION);
}

/** Returns [options, the words that they were, the words after them]. Each option maps to a list of its values. */
function parse(words) {
  const options = { __proto__: null };
  let at = 0;
  for (; words[at]?.[0] === '-' && words[at] !== '-' && words[at] !== '--'; at++) {
    const word = words[at];
    const equals = word.startsWith('--') ? word.indexOf('=') : -1;
    const name = SHORT[word] ?? (equals < 0 ? word : word.slice(0, equals));
    let value = equals < 0 ? undefined : word.slice(equals + 1);
    if (!TAKES_VALUE.includes(name) && !FLAGS.includes(name) && !HARMLESS.test(word)) {
      core.note(`node: the option ${name} is not supported here.`);
      refuse(`bad option: ${word}`);
    }
    const standsAlone = name === '--print' && (at + 1 === words.length || /^-(e|-eval.*)?$/.test(words[at + 1]));
    if (TAKES_VALUE.includes(name) && !standsAlone) value ??= words[++at] ?? refuse(`${word} requires an argument`);
    (options[name.slice(2)] ??= []).push(value);
  }
  return [options, words.slice(0, at), words.slice(words[at] === '--' ? at + 1 : at)];
}

/** A synchronous read cannot wait for a tool, nor for another `node`. So all the input is gathered first. */
function readAhead(then) {
  const { READING, readSome, whenTrue } = require('io');
  const chunks = [];
  const gather = () => {
    for (let chunk; (chunk = readSome(0)) !== null; chunks.push(chunk)) if (chunk === undefined) return undefined;
    return true;
  };
  const finish = () => {
    require('fs/errors').check(binding('tasks').replaceInput(Buffer.concat(chunks)), 'read');
    then();
  };
  if (files.fstat(0)[0] === PIPE) whenTrue(gather, finish, 0, READING);
  else then();
}

/** As at Node's prompt, its modules need no `require`. */
function evaluate(code, file, { print, 'input-type': [type] = [] }) {
  const program = require('script/program');
  if (type?.startsWith('module')) return program.runMain(code, 'module');
  program.source = code;
  require('script/prompt').offerModules();
  const pieces = require('modules/dialects').withOrWithoutTypes(code, file, (plain) => binding('modules').split(plain, file));
  if (pieces.length > 1 && !print) return program.runMain(pieces.join(''), 'module');
  const promise = binding('modules').runScript(require('script/imports').withoutModuleSyntax(pieces.join(''), file), file);
  if (print) promise.then(({ value }) => process.once('exit', () => console.log(value)), () => {});
  return core.setMain(promise);
}

async function runTests(patterns) {
  const usual = ['**/*{.,-,_}test.?(c|m){j,t}s', '**/test?(-*).?(c|m){j,t}s', '**/test/**/*.?(c|m){j,t}s'];
  const found = require('fs/glob').glob(patterns.length ? patterns : usual, { exclude: ['**/node_modules/**'] });
  if (patterns.length && !found.length) {
    core.write(2, `Could not find '${patterns.join(', ')}'\n`);
    core.exit(1);
  }
  const { loading } = require('test/runner');
  for (const file of found.sort()) await loading(file, () => require('modules/es').importModule(require('node/path').resolve(file), ''));
}

function afterPreloads(options, then) {
  for (const file of options['env-file'] ?? []) process.loadEnvFile(file);
  for (const file of options['env-file-if-exists'] ?? []) if (require('node/fs').existsSync(file)) process.loadEnvFile(file);
  const here = `${files.cwd()}/[preload]`;
  for (const request of options.require ?? []) new commonjs.Module(here).require(request);
  if (!options.import) return then();
  const importAll = async () => {
    for (const request of options.import) await require('modules/es').importModule(request, here);
    process.nextTick(then);
  };
  return core.setMain(importAll());
}

function runCode(code, file, isFile, options) {
  const dialects = require('modules/dialects');
  const type = isFile ? dialects.declaredType(file) : undefined;
  require('script/program').source = code;
  if (options.check) return void dialects.classify(code, file, type);
  const start = () => afterPreloads(options, () => (isFile ? require('script/program').runMain(code, type) : evaluate(code, file, options)));
  return READS_INPUT_AT_ONCE.test(code) ? readAhead(start) : start();
}

exports.run = () => {
  const [options, execArgv, operands] = parse(core.script().args);
  const inFolder = (name) => `${files.cwd().replace(/\/$/, '')}/${name}`;
  const code = options.eval?.at(-1) ?? options.print?.at(-1);
  if (options.version) return void core.write(1, `${process.version}\n`);
  if (code !== undefined || options.test || !operands.length || operands[0] === '-') {
    const file = inFolder(code === undefined ? '[stdin]' : '[eval]');
    commonjs.start(file, operands, execArgv).require.main = undefined;
    if (options.test) return afterPreloads(options, () => core.setMain(runTests(operands)));
    return code === undefined ? readAhead(() => runCode(require('modules/dialects').readText(0), file, false, options)) : runCode(code, file, false, options);
  }
  const path = require('node/path').resolve(operands[0]);
  const file = require('modules/resolve').resolveFile(path, '/', 'require');
  if (!file) throw Object.assign(new Error(`Cannot find module '${path}'`), { code: 'MODULE_NOT_FOUND', requireStack: [] });
  commonjs.start(file, [path, ...operands.slice(1)], execArgv);
  return runCode(require('modules/dialects').readText(file), file, true, options);
};
