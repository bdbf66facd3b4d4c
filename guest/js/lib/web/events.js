// Event and EventTarget. As in Node there is no tree of targets, so nothing bubbles.

const { checkOptions, expose, needArguments } = require('web/interface');

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

let stateOf, listenersOf;

class Event {
  #state;

  static {
    stateOf = (event) => (Object(event) === event && #state in event ? event.#state : undefined);
  }

  constructor(type, options = undefined) {
    needArguments(arguments.length, 'type');
    const { bubbles, cancelable, composed } = checkOptions(options);
    this.#state = {
      type: `${type}`,
      bubbles: Boolean(bubbles),
      cancelable: Boolean(cancelable),
      composed: Boolean(composed),
      defaultPrevented: false,
      isTrusted: false,
      timeStamp: require('web/clock').now(),
      target: null,
      currentTarget: null,
      cancelBubble: false,
      isStopped: false,
      isPassive: false,
    };
  }

  get srcElement() {
    return this.#state.target;
  }

  get eventPhase() {
    return this.#state.currentTarget ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get returnValue() {
    return !this.#state.defaultPrevented;
  }

  get cancelBubble() {
    return this.#state.cancelBubble;
  }

  set cancelBubble(value) {
    if (value) this.#state.cancelBubble = true;
  }

  composedPath() {
    return this.#state.currentTarget ? [this.#state.currentTarget] : [];
  }

  preventDefault() {
    if (this.#state.cancelable && !this.#state.isPassive) this.#state.defaultPrevented = true;
  }

  stopPropagation() {
    this.#state.cancelBubble = true;
  }

  stopImmediatePropagation() {
    this.#state.cancelBubble = this.#state.isStopped = true;
  }

  initEvent(type, bubbles = false, cancelable = false) {
    if (!this.#state.currentTarget) Object.assign(this.#state, { type: `${type}`, bubbles: Boolean(bubbles), cancelable: Boolean(cancelable) });
  }
}

function showState(Class, names) {
  for (const name of names) {
    Object.defineProperty(Class.prototype, name, {
      get() {
        return stateOf(this)[name];
      },
      configurable: true,
    });
  }
}

class CustomEvent extends Event {
  constructor(...given) {
    super(...given);
    stateOf(this).detail = given[1]?.detail ?? null;
  }
}

class MessageEvent extends Event {
  constructor(...given) {
    super(...given);
    const { data = null, origin = '', lastEventId = '', source = null, ports = [] } = given[1] ?? {};
    Object.assign(stateOf(this), { data, origin, lastEventId, source, ports });
  }
}

/** A listener's failure is the program's uncaught exception, and does not stop the other listeners. */
function report(error) {
  require('timers').nextTick(() => {
    throw error;
  });
}

function invoke(callback, target, event) {
  try {
    const result = typeof callback === 'function' ? callback.call(target, event) : callback.handleEvent?.(event);
    if (typeof result?.then === 'function') result.then(undefined, report);
  } catch (error) {
    report(error);
  }
}

const captureOf = (options) => ((Object(options) === options ? options.capture : options) ? 1 : 0);

class EventTarget {
  // By type: `all` in order, and `byCallback`, a map for those that do not capture and one for those that do.
  #listeners = new Map();

  static {
    listenersOf = (target, type) => Array.from(target.#listeners.get(type)?.all ?? []);
  }

  #find(type, callback, capture) {
    return this.#listeners.get(type)?.byCallback[capture].get(callback);
  }

  #add(type, listener) {
    if (!this.#listeners.has(type)) this.#listeners.set(type, { all: new Set(), byCallback: [new Map(), new Map()] });
    const { all, byCallback } = this.#listeners.get(type);
    all.add(listener);
    byCallback[listener.capture].set(listener.callback, listener);
  }

  #remove(type, listener) {
    if (listener.isRemoved) return;
    listener.isRemoved = true;
    const { all, byCallback } = this.#listeners.get(type);
    all.delete(listener);
    byCallback[listener.capture].delete(listener.callback);
    if (!all.size) this.#listeners.delete(type);
  }

  addEventListener(given, callback, options = undefined) {
    needArguments(arguments.length, 'type', 'listener');
    if (callback == null) return;
    if (Object(callback) !== callback) throw require('errors').wrongType('listener', 'an instance of EventListener', callback);
    const [type, capture] = [`${given}`, captureOf(options)];
    const { once, passive, signal } = Object(options);
    if (signal !== undefined && !(Object(signal) === signal && 'aborted' in signal)) {
      throw require('errors').wrongType('options.signal', 'an instance of AbortSignal', signal);
    }
    if (signal?.aborted || this.#find(type, callback, capture)) return;
    const listener = { callback, capture, once, passive, isRemoved: false };
    this.#add(type, listener);
    signal?.addEventListener('abort', () => this.#remove(type, listener), { once: true });
  }

  removeEventListener(type, callback, options = undefined) {
    needArguments(arguments.length, 'type', 'listener');
    const listener = this.#find(`${type}`, callback, captureOf(options));
    if (listener) this.#remove(`${type}`, listener);
  }

  dispatchEvent(event) {
    needArguments(arguments.length, 'event');
    const state = stateOf(event);
    if (!state) throw require('errors').wrongType('event', 'an instance of Event', event);
    if (state.currentTarget) throw require('errors').coded(Error, 'ERR_EVENT_RECURSION', `The event "${state.type}" is already being dispatched`);
    state.target = state.currentTarget = this;
    for (const listener of listenersOf(this, state.type)) {
      if (state.isStopped) break;
      if (listener.isRemoved) continue;
      if (listener.once) this.#remove(state.type, listener);
      state.isPassive = listener.passive;
      invoke(listener.callback, this, event);
    }
    state.currentTarget = null;
    state.isPassive = false;
    return !state.defaultPrevented;
  }
}

/** Dispatches an event of the platform's own. */
function fire(target, event) {
  stateOf(event).isTrusted = true;
  EventTarget.prototype.dispatchEvent.call(target, event);
}

/** Gives a class a property such as `onabort`. */
function defineHandler(Class, type) {
  const handlers = new WeakMap();
  function relay(event) {
    return handlers.get(this)?.call(this, event);
  }
  Object.defineProperty(Class.prototype, `on${type}`, {
    get() {
      return handlers.get(this) ?? null;
    },
    set(handler) {
      handlers.set(this, typeof handler === 'function' ? handler : null);
      this.addEventListener(type, relay);
    },
    configurable: true,
  });
}

showState(Event, ['type', 'bubbles', 'cancelable', 'composed', 'defaultPrevented', 'isTrusted', 'timeStamp', 'target', 'currentTarget']);
showState(CustomEvent, ['detail']);
showState(MessageEvent, ['data', 'origin', 'lastEventId', 'source', 'ports']);
expose(Event, ['type', 'defaultPrevented', 'cancelable', 'timeStamp'], { tooDeep: '%' });
expose(CustomEvent);
expose(MessageEvent);
expose(EventTarget, []);
for (const [name, value] of Object.entries(PHASES)) {
  for (const holder of [Event, Event.prototype]) Object.defineProperty(holder, name, { value, enumerable: true });
}

const callbacksOf = (target, type) => listenersOf(target, type).map((listener) => listener.callback);

module.exports = { CustomEvent, Event, EventTarget, MessageEvent, callbacksOf, defineHandler, fire };
