// mock.timers of node:test.

const { coded } = require('errors');

const CLEARERS = { setTimeout: 'clearTimeout', setInterval: 'clearInterval', setImmediate: 'clearImmediate' };

module.exports = class MockTimers {
  #now = 0;
  #pending = new Set();
  /** What puts each mocked function back, or undefined while they are real. */
  #undo;

  #replace(holder, name, value) {
    const real = holder[name];
    this.#undo.push(() => (holder[name] = real));
    holder[name] = value;
  }

  #start(name, callback, ms, values) {
    const delay = name === 'setImmediate' ? -1 : Math.max(Number(ms) || 0, 1);
    const timer = { callback, values, due: this.#now + delay, every: name === 'setInterval' && delay, ref: () => timer, unref: () => timer, hasRef: () => true };
    this.#pending.add(timer);
    return timer;
  }

  #mockTimer(name) {
    const start = (callback, ...rest) => this.#start(name, callback, name === 'setImmediate' ? 0 : rest.shift(), rest);
    for (const holder of [globalThis, require('node/timers')]) {
      this.#replace(holder, name, start);
      this.#replace(holder, CLEARERS[name], (timer) => void this.#pending.delete(timer));
    }
    if (name !== 'setInterval') this.#replace(require('node/timers/promises'), name, (...values) => new Promise((resolve) => start(resolve, ...values)));
  }

  #mockDate() {
    const now = () => this.#now;
    const traps = {
      construct: (real, values, target) => Reflect.construct(real, values.length ? values : [now()], target),
      apply: (real) => new real(now()).toString(),
      get: (real, key) => (key === 'now' ? now : real[key]),
    };
    this.#replace(globalThis, 'Date', new Proxy(Date, traps));
  }

  #check(enabled) {
    if ((this.#undo !== undefined) === enabled) return;
    throw coded(Error, 'ERR_INVALID_STATE', `Invalid state: ${enabled ? 'You should enable MockTimers first by calling the .enable function' : 'MockTimers is already enabled!'}`);
  }

  enable({ apis = [...Object.keys(CLEARERS), 'Date'], now = 0 } = {}) {
    this.#check(false);
    const unknown = apis.find((name) => name !== 'Date' && !Object.hasOwn(CLEARERS, name));
    if (unknown !== undefined) throw require('errors').wrongValue('options.apis', unknown, `option ${unknown} is not supported`);
    this.#undo = [];
    this.#now = Number(now);
    binding('core').afterRun(() => this.reset());
    for (const name of apis) {
      if (name === 'Date') this.#mockDate();
      else this.#mockTimer(name);
    }
  }

  #earliest() {
    return [...this.#pending].reduce((first, timer) => (first && first.due <= timer.due ? first : timer), undefined);
  }

  tick(ms = 1) {
    this.#check(true);
    this.#now += ms;
    for (let timer; (timer = this.#earliest()) && timer.due <= this.#now; ) {
      if (timer.every) timer.due += timer.every;
      else this.#pending.delete(timer);
      timer.callback(...timer.values);
    }
  }

  runAll() {
    this.tick(Math.max(0, ...[...this.#pending].map((timer) => timer.due - this.#now)));
  }

  setTime(ms) {
    this.#check(true);
    this.#now = ms;
  }

  reset() {
    for (const undo of this.#undo?.reverse() ?? []) undo();
    this.#undo = undefined;
    this.#pending.clear();
  }

  [Symbol.dispose]() {
    this.reset();
  }
};
