// An async iterator over values that are pushed as they happen.

const DONE = Object.freeze({ done: true, value: undefined });

module.exports = class EventQueue {
  #values = [];
  #taken = 0;
  #readers = [];
  #ended = false;
  #failure;
  #onEnd;
  #onEmpty;

  /** `onEmpty` is called when a reader has to wait. */
  constructor(onEnd, onEmpty) {
    this.#onEnd = onEnd;
    this.#onEmpty = onEmpty;
  }

  get size() {
    return this.#values.length - this.#taken;
  }

  push(value) {
    if (this.#readers.length) this.#readers.shift().resolve({ done: false, value });
    else this.#values.push(value);
  }

  end() {
    if (this.#ended) return;
    this.#ended = true;
    this.#onEnd();
    for (const reader of this.#readers.splice(0)) reader.resolve({ ...DONE });
  }

  fail(error) {
    if (this.#readers.length) this.#readers.shift().reject(error);
    else this.#failure = { error };
    this.end();
  }

  next() {
    if (this.size) {
      const value = this.#values[this.#taken++];
      if (!this.size) this.#values.length = this.#taken = 0;
      return Promise.resolve({ done: false, value });
    }
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) return Promise.reject(failure.error);
    if (this.#ended) return Promise.resolve({ ...DONE });
    const reader = Promise.withResolvers();
    this.#readers.push(reader);
    this.#onEmpty?.();
    return reader.promise;
  }

  return() {
    this.end();
    return Promise.resolve({ ...DONE });
  }

  throw(error) {
    this.fail(error);
  }

  [Symbol.asyncIterator]() {
    return this;
  }
};
