// AbortController and AbortSignal.

const { Event, EventTarget, defineHandler, fire } = require('web/events');
const { INTERNAL, checkInternal, expose, markAsHandles } = require('web/interface');

const defaultReason = () => new DOMException('This operation was aborted', 'AbortError');

let abort;

class AbortSignal extends EventTarget {
  #aborted = false;
  #reason;
  // any() ties the signal that it makes to the signals at the roots of its arguments.
  #roots = [this];
  #followers = [];

  static {
    abort = (signal, reason) => {
      const affected = [signal, ...signal.#followers.splice(0)].filter((each) => !each.#aborted);
      for (const each of affected) [each.#aborted, each.#reason] = [true, reason];
      for (const each of affected) fire(each, new Event('abort'));
    };
  }

  constructor(token = undefined) {
    checkInternal(token);
    super();
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  static abort(reason = defaultReason()) {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  static timeout(ms) {
    if (ms !== ms >>> 0) require('errors').checkInteger(ms, 'delay', 0, 2 ** 32 - 1);
    const signal = new AbortSignal(INTERNAL);
    setTimeout(() => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError')), ms).unref();
    return signal;
  }

  static any(given) {
    if (Object(given) !== given || !given[Symbol.iterator]) {
      throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'signals cannot be converted to sequence.');
    }
    const signals = [...given];
    const stranger = signals.findIndex((signal) => Object(signal) !== signal || !(#aborted in signal));
    if (stranger >= 0) throw require('errors').coded(TypeError, 'ERR_INVALID_ARG_TYPE', `signals[${stranger}] is not of type AbortSignal.`);
    const already = signals.find((signal) => signal.#aborted);
    if (already) return AbortSignal.abort(already.#reason);
    const follower = new AbortSignal(INTERNAL);
    follower.#roots = [...new Set(signals.flatMap((signal) => signal.#roots))];
    for (const root of follower.#roots) root.#followers.push(follower);
    return follower;
  }
}

class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal() {
    return this.#signal;
  }

  abort(reason = defaultReason()) {
    abort(this.#signal, reason);
  }
}

defineHandler(AbortSignal, 'abort');
expose(AbortSignal, ['aborted'], { tooDeep: '% {}' });
expose(AbortController, ['signal'], { tooDeep: '% {}' });
markAsHandles(AbortController, AbortSignal);

module.exports = { AbortController, AbortSignal };
