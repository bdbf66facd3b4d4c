// node:events.

const errors = () => require('errors');
const errorMonitor = Symbol('events.errorMonitor');
const captureRejectionSymbol = Symbol.for('nodejs.rejection');
const CAPTURES = Symbol('kCapture');
const SHAPE_MODE = Symbol('shapeMode');

// A function, since older code inherits with EventEmitter.call(this). `_events` maps a name to one listener or an
// array of them: stream libraries read it.
function EventEmitter(options) {
  if (!Object.hasOwn(this, '_events') || !this._events) {
    this._events = Object.create(null);
    this._eventsCount = 0;
  }
  this._maxListeners ||= undefined;
  this[SHAPE_MODE] = false;
  this[CAPTURES] = Boolean(options?.captureRejections ?? EventEmitter.captureRejections);
}

function checkListener(listener) {
  if (typeof listener !== 'function') throw errors().wrongType('listener', 'of type function', listener);
}

function checkLimit(limit) {
  if (!(errors().checkType(limit, 'setMaxListeners', 'number') >= 0)) throw errors().outOfRange('setMaxListeners', '>= 0', limit);
  return limit;
}

function listenersOf(emitter, name) {
  const found = emitter._events?.[name];
  return typeof found === 'function' ? [found] : found ? found.slice() : [];
}

function store(emitter, name, listeners) {
  const events = (emitter._events ??= Object.create(null));
  emitter._eventsCount += (listeners.length ? 1 : 0) - (events[name] ? 1 : 0);
  if (listeners.length) events[name] = listeners.length === 1 ? listeners[0] : listeners;
  else delete events[name];
}

function add(emitter, name, listener, first) {
  checkListener(listener);
  if (emitter._events?.newListener) emitter.emit('newListener', name, listener.listener ?? listener);
  const listeners = listenersOf(emitter, name);
  listeners.splice(first ? 0 : listeners.length, 0, listener);
  store(emitter, name, listeners);
  const limit = emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
  if (limit > 0 && listeners.length === limit + 1) {
    const message = `Possible EventEmitter memory leak detected. ${listeners.length} ${String(name)} listeners added to [${emitter.constructor.name}]. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
    process.emitWarning(Object.assign(new Error(message), { name: 'MaxListenersExceededWarning', emitter, type: name, count: listeners.length }));
  }
  return emitter;
}

function onlyOnce(emitter, name, listener) {
  checkListener(listener);
  let fired = false;
  function onceWrapper(...values) {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(name, onceWrapper);
    return listener.apply(emitter, values);
  }
  onceWrapper.listener = listener;
  return onceWrapper;
}

function reportRejection(emitter, error, name, values) {
  if (typeof emitter[captureRejectionSymbol] === 'function') emitter[captureRejectionSymbol](error, name, ...values);
  else emitter.emit('error', error);
}

function call(emitter, listener, name, values) {
  const result = listener.apply(emitter, values);
  if (emitter[CAPTURES] && name !== 'error' && typeof result?.then === 'function') {
    result.then(undefined, (error) => process.nextTick(reportRejection, emitter, error, name, values));
  }
}

function unhandled(reason) {
  if (reason instanceof Error) return reason;
  return errors().coded(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${require('inspect').inspect(reason)})`, { context: reason });
}

const methods = Object.assign(EventEmitter.prototype, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  setMaxListeners(limit) {
    this._maxListeners = checkLimit(limit);
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
  emit(name, ...values) {
    if (name === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...values);
    const found = this._events?.[name];
    if (!found) {
      if (name === 'error') throw unhandled(values[0]);
      return false;
    }
    // store() replaces an array and never changes it, so listeners may come and go meanwhile.
    if (typeof found === 'function') call(this, found, name, values);
    else for (const listener of found) call(this, listener, name, values);
    return true;
  },
  addListener(name, listener) {
    return add(this, name, listener, false);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },
  prependOnceListener(name, listener) {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },
  removeListener(name, listener) {
    checkListener(listener);
    const listeners = listenersOf(this, name);
    const at = listeners.findLastIndex((each) => each === listener || each.listener === listener);
    if (at < 0) return this;
    const [removed] = listeners.splice(at, 1);
    store(this, name, listeners);
    if (this._events.removeListener) this.emit('removeListener', name, removed.listener ?? removed);
    return this;
  },
  removeAllListeners(...given) {
    const names = given.length ? [given[0]] : [...this.eventNames().filter((name) => name !== 'removeListener'), 'removeListener'];
    for (const name of names) for (const listener of listenersOf(this, name).reverse()) this.removeListener(name, listener);
    return this;
  },
  listeners(name) {
    return listenersOf(this, name).map((listener) => listener.listener ?? listener);
  },
  rawListeners(name) {
    return listenersOf(this, name);
  },
  listenerCount(name, listener) {
    const found = this._events?.[name];
    if (!listener) return typeof found === 'function' ? 1 : (found?.length ?? 0);
    return listenersOf(this, name).filter((each) => each === listener || each.listener === listener).length;
  },
  eventNames() {
    return this._events ? Reflect.ownKeys(this._events) : [];
  },
});
methods.on = methods.addListener;
methods.off = methods.removeListener;

/** Listens to an EventEmitter or an EventTarget, for "error" too on the first. Returns a function that stops it all. */
function subscribe(source, handlers, onError, signal) {
  const isEmitter = typeof source?.on === 'function';
  if (!isEmitter && typeof source?.addEventListener !== 'function') throw errors().wrongType('emitter', 'an instance of EventEmitter', source);
  if (isEmitter && handlers[0][0] !== 'error') handlers.push(['error', onError]);
  for (const [name, handler] of handlers) source[isEmitter ? 'on' : 'addEventListener'](name, handler);
  const forgetSignal = signal && errors().onAbort(signal, () => onError(new (errors().AbortError)(signal)));
  return () => {
    for (const [name, handler] of handlers) source[isEmitter ? 'removeListener' : 'removeEventListener'](name, handler);
    forgetSignal?.();
  };
}

async function once(source, name, { signal } = {}) {
  if (signal !== undefined) errors().checkSignal(signal);
  return new Promise((resolve, reject) => {
    const finish = (settle, value) => {
      stop();
      settle(value);
    };
    const stop = subscribe(source, [[name, (...values) => finish(resolve, values)]], (error) => finish(reject, error), signal);
  });
}

function on(source, name, { signal, close = [] } = {}) {
  if (signal !== undefined) errors().checkSignal(signal);
  const queue = new (require('util/event-queue'))(() => stop());
  const handlers = [[name, (...values) => queue.push(values)], ...close.map((ending) => [ending, () => queue.end()])];
  const stop = subscribe(source, handlers, (error) => queue.fail(error), signal);
  return queue;
}

function addAbortListener(signal, listener) {
  checkListener(listener);
  if (signal.aborted) queueMicrotask(() => listener());
  return { [Symbol.dispose]: errors().onAbort(signal, listener) };
}

function getEventListeners(source, name) {
  if (typeof source?.listeners === 'function') return source.listeners(name);
  if (!(source instanceof EventTarget)) throw errors().wrongType('emitter', 'an instance of EventEmitter or EventTarget', source);
  return require('web/events').callbacksOf(source, name);
}

function setMaxListeners(limit = EventEmitter.defaultMaxListeners, ...sources) {
  checkLimit(limit);
  if (!sources.length) EventEmitter.defaultMaxListeners = limit;
  // An EventTarget has no limit here.
  for (const source of sources) source.setMaxListeners?.(limit);
}

// A script that ends in on() or pipe() has no result.
Object.defineProperty(EventEmitter.prototype, Symbol.for('hutch.handle'), { value: true });

module.exports = Object.assign(EventEmitter, {
  addAbortListener,
  once,
  on,
  getEventListeners,
  getMaxListeners: (source) => source.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  listenerCount: (source, name) => source.listenerCount(name),
  EventEmitter,
  captureRejectionSymbol,
  captureRejections: false,
  errorMonitor,
  defaultMaxListeners: 10,
  setMaxListeners,
});
