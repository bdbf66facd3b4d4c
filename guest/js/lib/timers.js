// Timers, immediates and process.nextTick, in Node's order.

const core = binding('core');

const LONGEST_MS = 2 ** 31 - 1;
// Timers are ordered by a clock that stands still for this long, so that the order of those started together does not
// depend on when a millisecond ends. None fires before its real time.
const STILL_MS = 3;

let heap, byId, immediates, finishedIo, batch, ripe, ticks, referenced, steadyNow;
let lastId = 0;
let inUse = false;

function reset() {
  heap = [];
  byId = new Map();
  immediates = [];
  finishedIo = [];
  batch = [];
  ripe = undefined;
  ticks = [];
  referenced = 0;
  steadyNow = -Infinity;
  inUse = false;
}
reset();

// What makes a callback run in the present context of AsyncLocalStorage. node/async_hooks.js replaces it.
let bindContext = (callback) => callback;

function use() {
  if (!inUse) core.afterRun(reset);
  inUse = true;
}

const earlier = (a, b) => a.order < b.order || (a.order === b.order && a.serial < b.serial);

function push(entry) {
  let at = heap.length;
  for (let parent; at > 0 && earlier(entry, heap[(parent = (at - 1) >> 1)]); at = parent) heap[at] = heap[parent];
  heap[at] = entry;
}

function pop() {
  const last = heap.pop();
  if (!heap.length) return;
  let at = 0;
  for (let child; (child = at * 2 + 1) < heap.length; at = child) {
    if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
    if (!earlier(heap[child], last)) break;
    heap[at] = heap[child];
  }
  heap[at] = last;
}

function nextTimer() {
  while (heap.length && heap[0].task.entry !== heap[0]) pop();
  return heap[0];
}

/** Node takes over a millisecond to get to its first turn, so the shortest timers are due by then. */
const mustWaitFor = (timer) => timer?.task.ms === 1 && timer.isEarly;

function askForTurn() {
  const due = batch.length || ((immediates.length || finishedIo.length) && !mustWaitFor(nextTimer())) ? 0 : nextTimer()?.due;
  core.wantTurn(due === undefined ? undefined : turn, due ?? 0, !referenced);
}

function activate(task, entry) {
  use();
  if (byId.get(task.id) !== task && task.keepsAlive) referenced++;
  byId.set(task.id, task);
  task.entry = entry;
}

function deactivate(task) {
  if (byId.delete(task.id) && task.keepsAlive) referenced--;
  task.entry = undefined;
}

function startTimer(task) {
  const now = core.now();
  if (now - steadyNow > STILL_MS) steadyNow = now;
  activate(task, { task, order: steadyNow + task.ms, due: now + task.ms, serial: ++lastId, isEarly: ripe === undefined });
  push(task.entry);
  askForTurn();
}

/** A round is the timers that are due, then the immediates, then finished I/O. A timer that was started during one, and
 * so has a serial past `ripe`, lets the next round's immediates go first. */
function takeDueTask() {
  const timer = batch.length ? undefined : nextTimer();
  const othersWait = immediates.length > 0 || finishedIo.length > 0;
  if (ripe === undefined || (!othersWait && !batch.length)) ripe = lastId;
  if (timer && timer.serial <= ripe && timer.due <= core.now()) {
    steadyNow = -Infinity;
    pop();
    return timer.task;
  }
  if (!batch.length && !mustWaitFor(timer)) [batch, immediates, finishedIo, ripe] = [[...immediates, ...finishedIo].reverse(), [], [], lastId];
  const task = batch.pop();
  return task?.entry ? task : undefined;
}

function turn() {
  const task = takeDueTask();
  if (task?.repeats) startTimer(task);
  else if (task) deactivate(task);
  askForTurn();
  if (task) Reflect.apply(task.callback, task.handle, task.args);
}

function checkCallback(callback) {
  if (typeof callback !== 'function') throw require('errors').wrongType('callback', 'of type function', callback);
}

let taskOf;

class Handle {
  #task;

  static {
    taskOf = (handle) => (Object(handle) === handle && #task in handle ? handle.#task : byId.get(Number(handle)));
  }

  constructor(callback, args, ms, repeats) {
    checkCallback(callback);
    this.#task = { handle: this, id: ++lastId, callback: bindContext(callback), args, ms, repeats, keepsAlive: true, cleared: false, entry: undefined };
  }

  #keepAlive(wanted) {
    const task = this.#task;
    if (byId.has(task.id) && task.keepsAlive !== wanted) referenced += wanted ? 1 : -1;
    task.keepsAlive = wanted;
    askForTurn();
    return this;
  }

  ref() {
    return this.#keepAlive(true);
  }

  unref() {
    return this.#keepAlive(false);
  }

  hasRef() {
    return this.#task.keepsAlive;
  }

  [Symbol.dispose]() {
    clear(this);
  }

  get [Symbol.for('hutch.handle')]() {
    return true;
  }
}

class Timeout extends Handle {
  constructor(callback, ms, args, repeats) {
    super(callback, args, ms >= 1 && ms <= LONGEST_MS ? Math.trunc(ms) : 1, repeats);
    startTimer(taskOf(this));
  }

  refresh() {
    if (!taskOf(this).cleared) startTimer(taskOf(this));
    return this;
  }

  close() {
    clear(this);
    return this;
  }

  [Symbol.toPrimitive]() {
    return taskOf(this).id;
  }
}

class Immediate extends Handle {
  constructor(callback, args) {
    super(callback, args, 0, false);
    activate(taskOf(this), true);
    immediates.push(taskOf(this));
    askForTurn();
  }
}

/** For the outcome of a read, a write or the like. */
function afterIo(callback) {
  const task = { id: ++lastId, callback: bindContext(callback), args: [], keepsAlive: true };
  activate(task, true);
  finishedIo.push(task);
  askForTurn();
}

function clear(handle) {
  const task = taskOf(handle);
  if (!task?.handle) return;
  task.cleared = true;
  deactivate(task);
  if (heap.length > 2 * byId.size + 64) heap = heap.filter((entry) => entry.task.entry === entry).sort((a, b) => (earlier(a, b) ? -1 : 1));
  askForTurn();
}

function runTicks() {
  let done = 0;
  try {
    while (done < ticks.length) {
      const [callback, args] = ticks[done];
      ticks[done++] = undefined;
      callback(...args);
    }
  } finally {
    ticks = ticks.slice(done);
    core.wantTicks(ticks.length ? runTicks : undefined);
  }
}

function nextTick(callback, ...args) {
  checkCallback(callback);
  use();
  ticks.push([bindContext(callback), args]);
  core.wantTicks(runTicks);
}

module.exports = {
  setTimeout: (callback, ms, ...args) => new Timeout(callback, Number(ms), args, false),
  setInterval: (callback, ms, ...args) => new Timeout(callback, Number(ms), args, true),
  setImmediate: (callback, ...args) => new Immediate(callback, args),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  nextTick,
  afterIo,
  inContext: (callback) => bindContext(callback),
  carryContextWith: (bind) => void (bindContext = bind),
};
