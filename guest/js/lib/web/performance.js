// `performance`, with marks, measures and observers of those.

const { now, timeOrigin } = require('web/clock');
const { INTERNAL, checkInternal, expose, needArguments, pick } = require('web/interface');

const FIELDS = ['name', 'entryType', 'startTime', 'duration', 'detail'];

let timeline = [];
// For each observer that is connected, a function that offers it an entry.
const observers = new Map();

const copyOf = (detail) => (detail == null ? null : structuredClone(detail));

function checkTime(time, name) {
  if (typeof time !== 'number') throw require('errors').wrongType(name, 'of type number', time);
  if (time < 0) throw require('errors').coded(TypeError, 'ERR_PERFORMANCE_INVALID_TIMESTAMP', `${time} is not a valid timestamp`);
  return time;
}

class PerformanceEntry {
  #fields;

  static {
    for (const field of FIELDS) {
      Object.defineProperty(this.prototype, field, {
        get() {
          return this.#fields[field];
        },
        configurable: true,
      });
    }
  }

  constructor(token, fields) {
    checkInternal(token);
    this.#fields = fields;
  }

  toJSON() {
    return pick(this, FIELDS);
  }
}

class PerformanceMark extends PerformanceEntry {
  constructor(name, options = undefined) {
    needArguments(arguments.length, 'name');
    const startTime = checkTime(options?.startTime ?? now(), 'startTime');
    super(INTERNAL, { name: `${name}`, entryType: 'mark', startTime, duration: 0, detail: copyOf(options?.detail) });
  }
}

class PerformanceMeasure extends PerformanceEntry {}

function timeOf(mark) {
  if (typeof mark === 'number') return checkTime(mark);
  const entry = timeline.findLast(({ entryType, name }) => entryType === 'mark' && name === `${mark}`);
  if (!entry) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return entry.startTime;
}

function spanOf({ start, end, duration }) {
  if (start !== undefined && end !== undefined && duration !== undefined) {
    const message = 'Must not have options.start, options.end, and options.duration specified';
    throw require('errors').coded(TypeError, 'ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS', message);
  }
  const to = end !== undefined ? timeOf(end) : start !== undefined && duration !== undefined ? timeOf(start) + duration : now();
  const from = start !== undefined ? timeOf(start) : end !== undefined && duration !== undefined ? to - duration : 0;
  return { startTime: from, duration: to - from };
}

function record(entry) {
  timeline.push(entry);
  for (const offer of observers.values()) offer(entry);
  return entry;
}

const matching = (name, type) => (entry) => (name === undefined || entry.name === `${name}`) && (type === undefined || entry.entryType === type);

/** The three ways to ask a list of entries. */
function queries(entries) {
  const select = (name, type) => entries().filter(matching(name, type)).sort((a, b) => a.startTime - b.startTime);
  return { getEntries: () => select(), getEntriesByName: (name, type) => select(`${name}`, type), getEntriesByType: (type) => select(undefined, `${type}`) };
}

function clear(name, type) {
  const matches = matching(name, type);
  timeline = timeline.filter((entry) => !matches(entry));
}

class Performance {
  constructor(token = undefined) {
    checkInternal(token);
  }

  get timeOrigin() {
    return timeOrigin;
  }

  now() {
    return now();
  }

  mark(...given) {
    return record(new PerformanceMark(...given));
  }

  measure(name, startOrOptions, endMark) {
    if (typeof name !== 'string') throw require('errors').wrongType('name', 'of type string', name);
    const options = { end: endMark, ...(typeof startOrOptions === 'object' ? startOrOptions : { start: startOrOptions }) };
    return record(new PerformanceMeasure(INTERNAL, { name, entryType: 'measure', ...spanOf(options), detail: copyOf(options.detail) }));
  }

  clearMarks(name) {
    clear(name, 'mark');
  }

  clearMeasures(name) {
    clear(name, 'measure');
  }

  toJSON() {
    return { timeOrigin };
  }
}

class PerformanceObserver {
  static supportedEntryTypes = Object.freeze(['mark', 'measure']);

  #callback;
  #types = [];
  #waiting = [];

  constructor(callback) {
    this.#callback = require('errors').checkType(callback, 'callback', 'function');
  }

  #offer(entry) {
    if (!this.#types.includes(entry.entryType) || this.#waiting.push(entry) > 1) return;
    setImmediate(() => {
      const entries = this.takeRecords();
      if (entries.length) this.#callback(queries(() => entries), this);
    });
  }

  observe({ entryTypes, type, buffered } = {}) {
    if (!entryTypes && !type) {
      throw require('errors').coded(TypeError, 'ERR_MISSING_ARGS', 'The "options.entryTypes" and "options.type" arguments must be specified');
    }
    this.#types = entryTypes ? [...entryTypes] : [...this.#types, type];
    observers.set(this, (entry) => this.#offer(entry));
    if (type && buffered) for (const entry of timeline.filter(matching(undefined, type))) this.#offer(entry);
  }

  disconnect() {
    observers.delete(this);
    [this.#types, this.#waiting] = [[], []];
  }

  takeRecords() {
    return this.#waiting.splice(0);
  }
}

Object.assign(Performance.prototype, queries(() => timeline));
expose(PerformanceEntry, FIELDS);
expose(Performance, ['timeOrigin']);
for (const Class of [PerformanceMark, PerformanceMeasure, PerformanceObserver]) expose(Class);

module.exports = { performance: new Performance(INTERNAL), Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceObserver };
