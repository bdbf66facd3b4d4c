// MessageChannel, between two parts of one script. An open port does not keep the run alive.

const { structuredClone } = require('web/clone');
const { Event, EventTarget, MessageEvent, callbacksOf, defineHandler, fire } = require('web/events');
const { INTERNAL, checkInternal, expose, markAsHandles, refuseCloning } = require('web/interface');

let entangle;

class MessagePort extends EventTarget {
  #peer;
  #inbox = [];
  #isStarted = false;
  // What on() and once() have added, by the function that they were given.
  #adapters = new Map();

  static {
    entangle = (first, second) => ([first.#peer, second.#peer] = [second, first]);
  }

  constructor(token = undefined) {
    checkInternal(token);
    super();
  }

  /** Messages wait until something listens. Closing does not wait, but comes after those that can be delivered. */
  #deliverSoon() {
    setImmediate(() => {
      if (this.#isStarted && this.#inbox.length) fire(this, new MessageEvent('message', { data: this.#inbox.shift() }));
    });
  }

  #listen(type, listener, once) {
    const adapter = this.#adapters.get(listener) ?? ((event) => listener.call(this, event.data));
    this.#adapters.set(listener, adapter);
    this.addEventListener(type, adapter, { once });
    return this;
  }

  postMessage(value, transfer) {
    const copy = structuredClone(value, Array.isArray(transfer) ? { transfer } : transfer);
    this.#peer?.#inbox.push(copy);
    this.#peer?.#deliverSoon();
  }

  start() {
    if (!this.#isStarted) this.#inbox.forEach(() => this.#deliverSoon());
    this.#isStarted = true;
  }

  close() {
    for (const port of this.#peer ? [this, this.#peer] : []) {
      port.#peer = undefined;
      setImmediate(() => fire(port, new Event('close')));
    }
    this.#inbox = [];
  }

  addEventListener(...given) {
    super.addEventListener(...given);
    if (callbacksOf(this, 'message').length) this.start();
  }

  on(type, listener) {
    return this.#listen(type, listener, false);
  }

  once(type, listener) {
    return this.#listen(type, listener, true);
  }

  removeListener(type, listener) {
    this.removeEventListener(type, this.#adapters.get(listener));
    return this;
  }

  ref() {}

  unref() {}
}

class MessageChannel {
  port1 = new MessagePort(INTERNAL);
  port2 = new MessagePort(INTERNAL);

  constructor() {
    entangle(this.port1, this.port2);
  }
}

Object.assign(MessagePort.prototype, { addListener: MessagePort.prototype.on, off: MessagePort.prototype.removeListener });
defineHandler(MessagePort, 'message');
expose(MessagePort);
refuseCloning(MessagePort);
markAsHandles(MessagePort);

module.exports = { MessageChannel, MessagePort };
