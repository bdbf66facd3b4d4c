// Runs the tree of tests and suites that node:test builds.

const MockTracker = require('test/mock');
const { Report } = require('test/report');

// Each run has its own, made by its first test.
let root, report;
// The suite whose body is declaring its tests, if any.
let declaring;
// The tests whose bodies are running, innermost last. A test that one declares is its subtest.
const running = [];

/** Waits for a body that returns, gives a promise or calls back. */
async function call(body, context, timeout) {
  const withCallback = (resolve, reject) => body.call(context, context, (error) => (error ? reject(error) : resolve()));
  const done = body.length > 1 ? new Promise(withCallback) : body.call(context, context);
  if (!Number.isFinite(timeout)) return done;
  let timer;
  const late = new Promise((_, reject) => (timer = setTimeout(reject, timeout, `test timed out after ${timeout}ms`)));
  return Promise.race([done, late]).finally(() => clearTimeout(timer));
}

function contextFor(test) {
  const assertions = Object.entries(require('node/assert')).filter(([name]) => name !== 'AssertionError' && name !== 'strict');
  const counted = (assertion) => (...values) => {
    test.checks++;
    return assertion(...values);
  };
  const context = {
    name: test.name,
    get signal() {
      return new AbortController().signal;
    },
    mock: test.mock,
    assert: Object.fromEntries(assertions.map(([name, assertion]) => [name, counted(assertion)])),
    test: counted((...values) => test.add(new Test(values, false))),
    diagnostic: (message) => void test.diagnostics.push(message),
    plan: (count) => void (test.options.plan = count),
    skip: (reason) => void (test.options.skip = reason || true),
    todo: (reason) => void (test.options.todo = reason || true),
  };
  for (const name of Object.keys(test.hooks)) context[name] = (hook) => void test.hooks[name].push(hook);
  return context;
}

class Test {
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  children = [];
  diagnostics = [];
  mock = new MockTracker();
  checks = 0;
  depth = -1;
  failed = false;
  /** What it threw, in an array, if the fault is its own. */
  thrown;
  #started = Promise.withResolvers();
  #queue = this.#started.promise;

  /** `values` are a name, options and a body, each of them optional. */
  constructor(values, isSuite, flags) {
    this.body = values.find((value) => typeof value === 'function') ?? (() => {});
    this.name = values.find((value) => typeof value === 'string') ?? (this.body.name || '<anonymous>');
    this.options = { ...values.find((value) => typeof value === 'object'), ...flags };
    this.isSuite = isSuite;
  }

  add(child) {
    Object.assign(child, { parent: this, depth: this.depth + 1 });
    this.children.push(child);
    if (child.isSuite && !child.options.skip) child.#declare();
    this.#queue = this.#queue.then(() => this.#runChild(child));
    // A suite's tests start only once its body is done, so the body cannot wait for them.
    return this.isSuite && this.parent ? Promise.resolve() : this.#queue;
  }

  #declare() {
    const outer = declaring;
    declaring = this;
    this.declared = this.#attempt(() => this.body({ name: this.name }));
    declaring = outer;
  }

  async #attempt(action) {
    try {
      await action();
    } catch (error) {
      this.thrown ??= [error];
      this.failed = true;
    }
  }

  async #runHooks(hooks, context) {
    for (const hook of hooks) await this.#attempt(() => call(hook, context));
  }

  async #runChild(child) {
    await this.#runHooks(this.hooks.before.splice(0), { name: this.name });
    report.start(child);
    const began = performance.now();
    if (!child.options.skip) await child.run();
    this.failed ||= child.failed && !child.options.todo;
    report.finish(child, performance.now() - began);
  }

  #inherited(name) {
    return this.isSuite ? [] : (this.parent?.#lineage() ?? []).flatMap((test) => test.hooks[name]);
  }

  #lineage() {
    return [...(this.parent?.#lineage() ?? []), this];
  }

  #callBody(context) {
    running.push(this);
    try {
      return call(this.body, context, this.options.timeout);
    } finally {
      running.pop();
    }
  }

  async run() {
    const context = contextFor(this);
    await this.declared;
    await this.#runHooks(this.#inherited('beforeEach'), context);
    this.#started.resolve();
    if (!this.isSuite && !this.failed) await this.#attempt(() => this.#callBody(context));
    for (let last; last !== this.#queue; ) await (last = this.#queue);
    const { plan = this.checks } = this.options;
    if (plan !== this.checks) await this.#attempt(() => Promise.reject(`plan expected ${plan} assertions but received ${this.checks}`));
    await this.#runHooks([...this.#inherited('afterEach').reverse(), ...this.hooks.after], context);
    this.mock.reset();
  }

  /** For the root, whose tests may be declared at any time. */
  serve() {
    setImmediate(this.#started.resolve);
    process.once('beforeExit', () => this.#runHooks(this.hooks.after, { name: this.name }));
    process.once('exit', () => {
      if (report.summarize(this)) process.exitCode = 1;
    });
  }
}

function rootOfRun() {
  if (root) return root;
  binding('core').afterRun(() => {
    root = report = declaring = undefined;
    running.length = 0;
  });
  [root, report] = [new Test(['<root>'], true), new Report()];
  root.serve();
  return root;
}

/** For `node --test`: `load` declares the tests of one file. If it throws, the file counts as a test that failed. */
async function loading(file, load) {
  try {
    await load();
  } catch (error) {
    rootOfRun().add(new Test([file, () => Promise.reject(error)], false));
  }
}

module.exports = { Test, loading, current: () => declaring ?? running.at(-1) ?? rootOfRun() };
