// Runs a file as Node would.

const core = binding('core');
const commonjs = require('modules/commonjs');
const { classify } = require('modules/dialects');

/** The main module's text, for the report of an error. */
exports.source = undefined;

async function runModule(file, source) {
  // As in Node, a module starts inside a microtask. So its promises go before its process.nextTick().
  await undefined;
  let started;
  try {
    started = require('modules/es').evaluate(file, source);
  } catch (error) {
    // Node refuses `return` beside top-level `await`, but that is how scripts are written for the sandbox.
    if (error?.message !== 'return not in a function' || require('script/places').placesIn(error)[0]?.file !== file) throw error;
    started = [binding('modules').runScript(require('script/imports').withoutModuleSyntax(source, file), file)];
  }
  await started[0];
}

/** Call commonjs.start() first. `type` is as in package.json. */
exports.runMain = (source, type) => {
  const main = commonjs.current().module;
  exports.source = source;
  const known = classify(source.includes('```') ? require('script/prepare').outOfMarkdown(source) : source, main.filename, type);
  if (known.body) commonjs.runBody((commonjs.cache[main.filename] = main), known.body);
  else core.setMain(runModule(main.filename, known.source));
};

/** The file is the host's, so it runs as if it lay in /workspace. */
exports.run = () => {
  const { code, file, args } = core.script();
  const path = `/workspace/${file.slice(file.lastIndexOf('/') + 1)}`;
  commonjs.start(path, [path, ...args], []);
  exports.runMain(code);
};
