// Prints the results of node:test.

const { inspect } = require('inspect');

const print = (depth, text) => console.log('%s', text.replace(/^(?=.)/gm, '  '.repeat(depth)));
const milliseconds = (ms) => Number(ms.toFixed(6));

exports.Report = class Report {
  #counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
  #failures = [];
  #unfinished = new Set();
  #began = performance.now();

  start(test) {
    this.#unfinished.add(test);
  }

  #announce(test) {
    if (!test.parent || test.announced) return;
    test.announced = true;
    this.#announce(test.parent);
    print(test.depth, `▶ ${test.name}`);
  }

  finish(test, ms) {
    const { skip, todo } = test.options;
    const remark = skip || todo ? ` # ${typeof (skip || todo) === 'string' ? skip || todo : skip ? 'SKIP' : 'TODO'}` : '';
    const line = `${skip ? '﹣' : !test.failed ? '✔' : todo ? '⚠' : '✖'} ${test.name} (${milliseconds(ms)}ms)${remark}`;
    this.#unfinished.delete(test);
    this.#announce(test.parent);
    print(test.depth, line);
    for (const message of test.diagnostics) print(test.depth, `ℹ ${message}`);
    this.#counts[test.isSuite ? 'suites' : 'tests']++;
    if (!test.isSuite) this.#counts[skip ? 'skipped' : todo ? 'todo' : test.failed ? 'fail' : 'pass']++;
    if (test.thrown && !todo) this.#failures.push([line, test.thrown[0]]);
  }

  /** Returns whether anything failed. */
  summarize(root) {
    for (const test of this.#unfinished) {
      if (test.isSuite) continue;
      this.#counts.tests++;
      this.#counts.cancelled++;
      this.#failures.push([`✖ ${test.name}`, 'Promise resolution is still pending but the event loop has already resolved']);
    }
    if (root.thrown) this.#failures.push([`✖ ${root.name}`, root.thrown[0]]);
    for (const [name, count] of Object.entries(this.#counts)) print(0, `ℹ ${name} ${count}`);
    print(0, `ℹ duration_ms ${milliseconds(performance.now() - this.#began)}`);
    if (this.#failures.length) print(0, '\n✖ failing tests:');
    for (const [line, error] of this.#failures) {
      print(0, `\n${line}`);
      print(1, inspect(error));
    }
    return this.#failures.length > 0;
  }
};
