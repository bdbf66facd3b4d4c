// Rewrites the guest so that its host can cut it off and refuse it memory, which Wasmtime does for the native build.
// Every loop and every recursion burns fuel, and when that is gone the guest calls the import host.tick for more.
// memory.grow becomes the import host.grow. Linear memory and the table keep their layout, so heaps cross unchanged.

const SECTION = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, start: 8, element: 9, code: 10 };
const OP = {
  loop: 0x03, if: 0x04, end: 0x0b, call: 0x10, callIndirect: 0x11, returnCall: 0x12, returnCallIndirect: 0x13, globalGet: 0x23, globalSet: 0x24,
  grow: 0x40, i32Const: 0x41, i32LtS: 0x48, i32Sub: 0x6b, i32ShrU: 0x76, refFunc: 0xd2, bulk: 0xfc, simd: 0xfd,
};
const [I32, NO_RESULT, FUNCTION_TYPE, MEMORY_COPY, MEMORY_FILL] = [0x7f, 0x40, 0x60, 10, 11];
const NEW_IMPORTS = 2;
/** Moving 2 ** this many bytes burns as much as one turn of a loop. */
const BYTES_SHIFT = 4;

class Reader {
  constructor(data) {
    this.data = data;
    this.at = 0;
  }

  get isDone() {
    return this.at >= this.data.length;
  }

  byte() {
    return this.data[this.at++];
  }

  number() {
    let value = 0;
    for (let scale = 1, byte = 128; byte > 127; scale *= 128) value += ((byte = this.byte()) & 127) * scale;
    return value;
  }

  take(length = this.number()) {
    return this.data.subarray(this.at, (this.at += length));
  }

  list(read) {
    return Array.from({ length: this.number() }, read);
  }
}

const number = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...number(value >>> 7)]);
const join = (parts) => Buffer.concat(parts.map((part) => (Array.isArray(part) ? Buffer.from(part) : part)));
const sized = (data) => join([number(data.length), data]);
const listOf = (items) => join([number(items.length), ...items]);

function appended(section, items) {
  const reader = new Reader(section);
  return join([number(reader.number() + items.length), section.subarray(reader.at), ...items]);
}

const within = (op, ...ranges) => ranges.some(([low, high = low]) => op >= low && op <= high);

/** For each opcode with no prefix, how many LEB128 numbers follow it. */
const NUMBERS_AFTER = Array.from({ length: 256 }, (_, op) => {
  if (within(op, [0x00, 0x01], [0x05], [0x0b], [0x0f], [0x1a, 0x1b], [0x45, 0xc4], [0xd1])) return 0;
  if (within(op, [0x02, 0x04], [0x0c, 0x0d], [0x20, 0x26], [0x3f, 0x42], [0xd0])) return 1;
  return within(op, [0x11], [0x13], [0x28, 0x3e]) ? 2 : undefined;
});

function skipSimd(reader) {
  const op = reader.number();
  if (op > 0xff) throw new Error(`the guest has the SIMD instruction ${op}, which deadline.mjs does not know`);
  if (within(op, [0, 11], [84, 93])) [0, 1].forEach(() => reader.number());
  reader.at += within(op, [12, 13]) ? 16 : within(op, [21, 34], [84, 91]) ? 1 : 0;
}

/** Reads what follows an opcode. Returns the function that it names, or the second part of a prefixed one. */
function readOperands(reader, op) {
  const count = NUMBERS_AFTER[op];
  if (count !== undefined) for (let i = 0; i < count; i++) reader.number();
  else if (op === OP.call || op === OP.returnCall || op === OP.refFunc) return reader.number();
  else if (op === 0x0e) for (let left = reader.number(); left >= 0; left--) reader.number();
  else if (op === 0x1c) reader.take();
  else if (op === 0x43 || op === 0x44) reader.at += op === 0x43 ? 4 : 8;
  else if (op === OP.simd) skipSimd(reader);
  else if (op !== OP.bulk) throw new Error(`the guest has the instruction 0x${op.toString(16)}, which deadline.mjs does not know`);
  else {
    const second = reader.number();
    if (second > 7 && second !== MEMORY_COPY && second !== MEMORY_FILL) throw new Error(`the guest has the bulk instruction ${second}`);
    reader.at += second === MEMORY_COPY ? 2 : second === MEMORY_FILL ? 1 : 0;
    return second;
  }
}

/** A function's code, and the instructions in it that matter here. */
function readFunction(body) {
  const reader = new Reader(body);
  reader.list(() => [reader.number(), reader.byte()]);
  const found = { body, start: reader.at, places: [], callees: new Set(), callsOut: false };
  for (let previous; !reader.isDone; ) {
    const from = reader.at;
    const op = reader.byte();
    const operand = readOperands(reader, op);
    const movesMemory = op === OP.bulk && operand >= MEMORY_COPY && previous !== OP.i32Const;
    const namesFunction = op !== OP.bulk && operand !== undefined;
    if (namesFunction) found.callees.add(operand);
    found.callsOut ||= op >= OP.call && op <= OP.returnCallIndirect;
    if (movesMemory || namesFunction || op === OP.loop || op === OP.grow) found.places.push({ op, operand, from, to: reader.at });
    previous = op;
  }
  return found;
}

/** Functions such that every cycle of calls passes through one: those in the table, and where a search comes back on itself. */
function cycleBreakers(functions, inTable) {
  const chosen = new Set(inTable.filter((index) => functions[index]?.callsOut));
  const [open, seen] = [new Set(), new Set()];
  function visit(index) {
    if (open.has(index)) chosen.add(index);
    if (seen.has(index) || chosen.has(index) || !functions[index]) return;
    seen.add(index);
    open.add(index);
    functions[index].callees.forEach(visit);
    open.delete(index);
  }
  functions.forEach((_, index) => visit(index));
  return chosen;
}

function rewriteFunction({ body, start, places }, burnsOnEntry, { tick, grow, fuel, scratch, renumber }) {
  const [get, set] = [OP.globalGet, OP.globalSet].map((op) => (index) => [op, ...number(index)]);
  const burn = (amount) => [...get(fuel), ...amount, OP.i32Sub, ...set(fuel)];
  const check = [...burn([OP.i32Const, 1]), ...get(fuel), OP.i32Const, 0, OP.i32LtS, OP.if, NO_RESULT, OP.call, ...number(tick), ...set(fuel), OP.end];
  const burnForLength = [...set(scratch), ...get(scratch), ...burn([...get(scratch), OP.i32Const, BYTES_SHIFT, OP.i32ShrU])];
  const parts = [body.subarray(0, start), burnsOnEntry ? check : []];
  let copied = start;
  for (const { op, operand, from, to } of places) {
    parts.push(body.subarray(copied, from));
    if (op === OP.loop) parts.push(body.subarray(from, to), check);
    else if (op === OP.bulk) parts.push(burnForLength, body.subarray(from, to));
    else parts.push(op === OP.grow ? [OP.call, ...number(grow)] : [op, ...number(renumber(operand))]);
    copied = to;
  }
  return sized(join([...parts, body.subarray(copied)]));
}

function countImports(section) {
  const reader = new Reader(section);
  return reader.list(() => {
    [0, 1].forEach(() => reader.take());
    if (reader.byte() !== 0) throw new Error('the guest imports something that is not a function');
    reader.number();
  }).length;
}

function readElements(section) {
  const reader = new Reader(section);
  return reader.list(() => {
    const from = reader.at;
    if (reader.byte() !== 0 || reader.byte() !== OP.i32Const) throw new Error("the guest's table has a form that deadline.mjs does not know");
    reader.number();
    reader.byte();
    return { head: section.subarray(from, reader.at), indices: reader.list(() => reader.number()) };
  });
}

function rewriteExports(section, renumber) {
  const reader = new Reader(section);
  return listOf(
    reader.list(() => {
      const [name, kind, index] = [reader.take(), reader.byte(), reader.number()];
      return join([sized(name), [kind], number(kind === 0 ? renumber(index) : index)]);
    }),
  );
}

export function addDeadline(wasm) {
  const reader = new Reader(wasm);
  const header = reader.take(8);
  const sections = new Map();
  while (!reader.isDone) sections.set(reader.byte(), reader.take());
  if (sections.has(SECTION.start)) throw new Error('the guest has a start function');
  sections.delete(SECTION.custom);

  const countOf = (id) => new Reader(sections.get(id)).number();
  const [imported, types, globals] = [countImports(sections.get(SECTION.import)), countOf(SECTION.type), countOf(SECTION.global)];
  const renumber = (index) => (index < imported ? index : index + NEW_IMPORTS);
  const names = { tick: imported, grow: imported + 1, fuel: globals, scratch: globals + 1, renumber };

  const code = new Reader(sections.get(SECTION.code));
  const functions = [...Array(imported), ...code.list(() => readFunction(code.take()))];
  const elements = readElements(sections.get(SECTION.element));
  const breakers = cycleBreakers(functions, elements.flatMap(({ indices }) => indices));

  const importOf = (name, type) => join([sized(Buffer.from('host')), sized(Buffer.from(name)), [0], number(type)]);
  const variable = [I32, 1, OP.i32Const, 0, OP.end];
  const edit = (id, change) => sections.set(id, change(sections.get(id)));
  edit(SECTION.type, (old) => appended(old, [[FUNCTION_TYPE, 0, 1, I32], [FUNCTION_TYPE, 1, I32, 1, I32]]));
  edit(SECTION.import, (old) => appended(old, [importOf('tick', types), importOf('grow', types + 1)]));
  edit(SECTION.global, (old) => appended(old, [variable, variable]));
  edit(SECTION.export, (old) => rewriteExports(old, renumber));
  edit(SECTION.element, () => listOf(elements.map(({ head, indices }) => join([head, listOf(indices.map((index) => number(renumber(index))))]))));
  edit(SECTION.code, () => listOf(functions.slice(imported).map((each, i) => rewriteFunction(each, breakers.has(imported + i), names))));
  return join([header, ...[...sections].flatMap(([id, content]) => [[id], sized(content)])]);
}
