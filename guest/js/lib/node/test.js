// node:test. Tests run one after another, and are reported as by Node's "spec" reporter.

const { Test, current } = require('test/runner');
const MockTracker = require('test/mock');

const declare = (isSuite) => {
  const plain = (...values) => current().add(new Test(values, isSuite));
  for (const flag of ['skip', 'todo', 'only']) plain[flag] = (...values) => current().add(new Test(values, isSuite, { [flag]: true }));
  return plain;
};

const test = declare(false);
const describe = declare(true);
for (const name of ['before', 'after', 'beforeEach', 'afterEach']) test[name] = (hook) => void current().hooks[name].push(hook);

module.exports = Object.assign(test, { test, it: test, describe, suite: describe, mock: new MockTracker() });
