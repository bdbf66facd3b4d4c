// node:async_hooks: AsyncLocalStorage and AsyncResource. A context is a Map, never changed, from each storage to its store.
// The engine carries it through promises, and timers.js through everything else.

const core = binding('core');
const { checkType, lacks } = require('errors');

function within(context, callback, self, values) {
  const outer = core.context();
  core.setContext(context);
  try {
    return Reflect.apply(callback, self, values);
  } finally {
    core.setContext(outer);
  }
}

function bind(callback) {
  const context = core.context();
  return function bound(...values) {
    return within(context, callback, this, values);
  };
}
require('timers').carryContextWith(bind);

const holding = (storage, store) => new Map(core.context()).set(storage, store);

class AsyncLocalStorage {
  #fallback;

  constructor({ defaultValue, name = '' } = {}) {
    this.#fallback = defaultValue;
    Object.defineProperty(this, 'name', { value: `${name}` });
  }

  static bind(callback) {
    return bind(checkType(callback, 'fn', 'function'));
  }

  static snapshot() {
    return bind((callback, ...values) => callback(...values));
  }

  run(store, callback, ...values) {
    return within(holding(this, store), callback, null, values);
  }

  exit(callback, ...values) {
    return this.run(undefined, callback, ...values);
  }

  enterWith(store) {
    core.setContext(holding(this, store));
  }

  disable() {
    core.context()?.delete(this);
  }

  getStore() {
    return core.context()?.has(this) ? core.context().get(this) : this.#fallback;
  }
}

class AsyncResource {
  #context = core.context();

  static bind(callback, _type, self) {
    return new AsyncResource().bind(callback, self);
  }

  runInAsyncScope(callback, self, ...values) {
    return within(this.#context, callback, self, values);
  }

  bind(callback, self) {
    const context = this.#context;
    return function bound(...values) {
      return within(context, callback, self ?? this, values);
    };
  }

  emitDestroy() {
    return this;
  }
}

module.exports = { AsyncLocalStorage, AsyncResource };
lacks(module.exports, 'async_hooks', ['createHook', 'executionAsyncId', 'executionAsyncResource', 'triggerAsyncId'], 'use AsyncLocalStorage');
