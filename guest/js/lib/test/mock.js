// The `mock` object of node:test.

const { checkType, unavailable } = require('errors');

module.exports = class MockTracker {
  #mocks = [];
  #timers;

  #track(original, implementation, options, undo) {
    let calls = [];
    const once = new Map();
    const mock = {
      get calls() {
        return [...calls];
      },
      callCount: () => calls.length,
      resetCalls: () => void (calls = []),
      mockImplementation: (next) => void (implementation = next),
      mockImplementationOnce: (next, call = calls.length) => void once.set(call, next),
      restore() {
        implementation = original;
        undo?.();
      },
    };
    const record = (self, values, target) => {
      const action = once.get(calls.length) ?? implementation;
      once.delete(calls.length);
      if (calls.length + 1 === options?.times) mock.restore();
      const call = { arguments: values, error: undefined, result: undefined, target, this: self };
      try {
        return (call.result = target ? (call.this = Reflect.construct(action, values, target)) : action.apply(self, values));
      } catch (error) {
        throw (call.error = error);
      } finally {
        calls.push(call);
      }
    };
    this.#mocks.push(mock);
    return new Proxy(original, {
      apply: (_, self, values) => record(self, values, undefined),
      construct: (target, values) => record(undefined, values, target),
      get: (target, key) => (key === 'mock' ? mock : target[key]),
    });
  }

  fn(...values) {
    const options = typeof values.at(-1) === 'object' ? values.pop() : undefined;
    const [original = function () {}, implementation = original] = values;
    return this.#track(original, implementation, options);
  }

  method(object, name, implementation, options) {
    if (typeof implementation === 'object') [implementation, options] = [undefined, implementation];
    let owner = object;
    while (owner && !Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
    const before = (owner && Object.getOwnPropertyDescriptor(owner, name)) ?? {};
    const part = options?.getter ? 'get' : options?.setter ? 'set' : 'value';
    const descriptor = part === 'value' ? { value: object[name], writable: true, enumerable: before.enumerable } : before;
    const original = checkType(descriptor[part], 'methodName', 'function');
    const mocked = this.#track(original, implementation ?? original, options, () => Object.defineProperty(object, name, descriptor));
    Object.defineProperty(object, name, { ...descriptor, configurable: true, [part]: mocked });
    return mocked;
  }

  getter(object, name, implementation, options) {
    return this.method(object, name, implementation, { ...options, getter: true });
  }

  setter(object, name, implementation, options) {
    return this.method(object, name, implementation, { ...options, setter: true });
  }

  restoreAll() {
    for (const mock of this.#mocks.toReversed()) mock.restore();
  }

  reset() {
    this.restoreAll();
    this.#timers?.reset();
    this.#mocks = [];
  }

  get timers() {
    return (this.#timers ??= new (require('test/timers'))());
  }

  module() {
    throw unavailable('mock.module');
  }
};
