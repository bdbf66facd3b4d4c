// An instance of the core, which holds one family, and the imports that src/wasm/js.h declares.
import { STATUS, type Failure, type Flag, type Kit, type Luggage, type RawResult, type RunEvent } from '../protocol.js';
import { toLatin1 } from '../values.js';
import type { Assets } from './assets.js';
import { monotonicMs, type CpuClock } from './clock.js';
import { Guest, PAGE } from './guest.js';
import type { Imports, System } from './system.js';

type Exported =
  | '_initialize' | 'mem_alloc' | 'mem_free' | 'buf_extend' | 'error_name' | 'error_number'
  | `guest_${'tick' | 'may_grow' | 'invoke' | 'find_import' | 'import_params' | 'import_args' | 'heap_used' | 'put_heap_back'}`
  | `api_${'open' | 'replay' | 'begin' | 'drive' | 'reply_fetch' | 'add_block'}`
  | `hutch_${'approve' | 'reject' | 'settle' | 'check_address' | 'condition' | 'describe' | 'interrupt' | 'log' | 'pending' | 'save' | 'sandbox_free'}`
  | `hutch_${'reply' | 'reply_error' | 'data_get' | 'data_free' | 'token_inspect' | 'token_keygen'}`
  | `hutch_file_${'apply' | 'changes' | 'list' | 'original' | 'read' | 'remove' | 'write'}`
  | `hutch_result_${'status' | 'exit_code' | 'get' | 'free'}`;

type Exports = Record<Exported, (...args: (number | bigint)[]) => number> & { memory: WebAssembly.Memory };

/** What a core needs from the worker that it is in. */
export interface Surroundings {
  readonly kit: Kit;
  readonly system: System;
  readonly clock: CpuClock;
  readonly assets: Assets;
  takeGuest(core: Core): Guest;
  returnGuest(guest: Guest): void;
  /** The rest are about the request in progress. */
  breathe(): void;
  write(writing: number, data: Uint8Array<ArrayBuffer>): boolean;
  tell(event: RunEvent): void;
  end(outcome: RawResult | number): void;
  /** Adds to the message of a failure that follows. */
  complain(problem: string): void;
}

/** The core said no, and is none the worse for it. */
export class Refusal extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** As hutch_error. */
const ERROR = { status: 0, code: 4, line: 8, column: 12, message: 16, size: 1024 };
const [ASSET_FOUND, ASSET_UNKNOWN, ASSET_UNREACHABLE] = [0, 1, 2];
const MOST_ENTROPY = 65536;

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** The addresses are the same in every instance. */
let guestImports: { module: string; name: string; address: number; params: string }[] | undefined;

export class Core {
  readonly exports: Exports;
  readonly argsAt: number;
  /** Its sandboxes, each with the flag that interrupts it. */
  readonly boxes = new Map<number, Flag | null>();
  /** A guest has called in, and the core has not returned to it. */
  isEntered = false;
  private readonly guests = new Map<number, Guest>();
  private readonly lent: number[] = [];
  private view = new Uint8Array();
  private wordView = new DataView(this.view.buffer);

  constructor(private readonly around: Surroundings) {
    const known = { ...this.guestHosting(), ...this.platform(), ...this.runEvents(), ...around.system.fileImports(this) };
    const imports: Record<string, WebAssembly.ModuleImports> = {};
    for (const { module, name } of WebAssembly.Module.imports(around.kit.core)) {
      (imports[module] ??= {})[name] =
        known[name] ??
        (() => {
          throw new Error(`${name} is not available here`);
        });
    }
    this.exports = new WebAssembly.Instance(around.kit.core, imports).exports as Exports;
    this.exports._initialize();
    this.argsAt = this.exports.guest_import_args();
  }

  // Memory. A view is void once the core has run, since it may have grown.

  get bytes(): Uint8Array<ArrayBuffer> {
    if (this.view.length === 0) {
      this.view = new Uint8Array(this.exports.memory.buffer);
      this.wordView = new DataView(this.view.buffer);
    }
    return this.view;
  }

  get words(): DataView {
    void this.bytes;
    return this.wordView;
  }

  word(at: number): number {
    return this.words.getUint32(at, true);
  }

  /** Without a length, up to a NUL. */
  span(at: number, length = this.bytes.indexOf(0, at) - at): Uint8Array<ArrayBuffer> {
    return this.bytes.subarray(at, at + length);
  }

  text(at: number, length?: number): string {
    return length === 0 ? '' : decoder.decode(this.span(at, length));
  }

  /** Adds to one of the core's `buf`s, which remembers a failure. */
  append(buf: number, data: Uint8Array): void {
    const at = this.exports.buf_extend(buf, data.length);
    if (at) this.bytes.set(data, at);
  }

  /** Room that lasts until the end of the enclosing `lending()`. */
  room(size: number): number {
    const at = size < 2 ** 31 ? this.exports.mem_alloc(size) : 0;
    if (!at) throw new Refusal({ status: STATUS.noMemory, message: 'the host is out of memory' });
    this.lent.push(at);
    return at;
  }

  /** A copy with a NUL after it, which lasts as long. */
  lend(data: string | Uint8Array | undefined): [at: number, length: number] {
    const SHORT = 1 << 16;
    if (data === undefined) return [0, 0];
    const source = typeof data === 'string' && data.length > SHORT ? encoder.encode(data) : data;
    let length = typeof source === 'string' ? 3 * source.length : source.length;
    const at = this.room(length + 1);
    if (typeof source === 'string') length = encoder.encodeInto(source, this.span(at, length)).written;
    else this.bytes.set(source, at);
    this.bytes[at + length] = 0;
    return [at, length];
  }

  lendText(text: string | undefined): number {
    return this.lend(text)[0];
  }

  lending<T>(work: () => T): T {
    const mark = this.lent.length;
    try {
      return work();
    } finally {
      while (this.lent.length > mark) this.exports.mem_free(this.lent.pop()!);
    }
  }

  /** Calls a function that takes a hutch_error last. */
  call(name: Exported, ...args: (number | bigint)[]): void {
    const err = this.room(ERROR.size);
    let status;
    try {
      status = this.exports[name](...args, err);
    } catch (problem) {
      // What came up through the core has left it half done.
      throw problem instanceof Refusal ? new Error(problem.message, { cause: problem }) : problem;
    }
    if (status === 0) return;
    const code = status === STATUS.file ? this.text(this.exports.error_name(this.word(err + ERROR.code))) : undefined;
    throw new Refusal({ status, code, message: this.text(err + ERROR.message), line: this.word(err + ERROR.line), column: this.word(err + ERROR.column) });
  }

  /** Calls a function that has an output before its hutch_error. */
  callFor(name: Exported, ...args: (number | bigint)[]): number {
    const out = this.room(4);
    this.call(name, ...args, out);
    return this.word(out);
  }

  /** Copies a hutch_data out, and frees it. */
  takeData(data: number): Uint8Array<ArrayBuffer> {
    const length = this.room(4);
    const copy = this.span(this.exports.hutch_data_get(data, length), this.word(length)).slice();
    this.exports.hutch_data_free(data);
    return copy;
  }

  takeText(data: number): string {
    return decoder.decode(this.takeData(data));
  }

  /** Fills in a hutch_error, for an import that fails. */
  setError(err: number, status: number, message: string): number {
    if (err) {
      encoder.encodeInto(message, this.span(err, ERROR.size).fill(0).subarray(ERROR.message, -1));
      this.words.setUint32(err + ERROR.status, status, true);
    }
    return status;
  }

  errorNumber(name: string): number {
    return this.lending(() => this.exports.error_number(this.lendText(name)));
  }

  // Guests

  /** Before a guest calls in. */
  enter(): void {
    this.around.system.checkStack?.();
    this.isEntered = true;
  }

  guestImports(): NonNullable<typeof guestImports> {
    return (guestImports ??= WebAssembly.Module.imports(this.around.kit.guest)
      .filter(({ module }) => module !== 'host')
      .map(({ module, name }) => {
        const address = this.lending(() => this.exports.guest_find_import(this.lendText(module), this.lendText(name)));
        return { module, name, address, params: address ? this.text(this.exports.guest_import_params(address)) : '' };
      }));
  }

  private addGuest(handle: number): Guest {
    const guest = this.around.takeGuest(this);
    guest.serve(this, handle);
    this.guests.set(handle, guest);
    return guest;
  }

  /** All that another worker needs to go on. Nothing of the family may be running, and this instance is then spent. */
  pack(): Luggage {
    const { stackBytes } = this.around.kit;
    const guests = [...this.guests].map(([handle, { bytes }]): Luggage['guests'][0] => {
      return [handle, bytes.length, bytes.slice(stackBytes, stackBytes + this.exports.guest_heap_used(handle))];
    });
    for (const guest of this.guests.values()) this.around.returnGuest(guest);
    return { core: this.bytes.slice(), guests, boxes: [...this.boxes] };
  }

  /** Into a new instance. */
  unpack({ core, guests, boxes }: Luggage): void {
    this.exports.memory.grow((core.length - this.bytes.length) / PAGE);
    this.bytes.set(core);
    for (const [box, flag] of boxes) this.boxes.set(box, flag);
    for (const [handle, size, heap] of guests) {
      const guest = this.addGuest(handle);
      if (!guest.grow(size / PAGE)) throw new Error("there is no room for the sandbox's memory");
      guest.bytes.set(heap, this.around.kit.stackBytes);
    }
  }

  // Imports

  private guestHosting(): Imports {
    const { around, guests } = this;
    const memoryOf = (handle: number) => guests.get(handle)!.bytes;
    return {
      js_guest_new: (handle: number) => {
        try {
          return Boolean(this.addGuest(handle));
        } catch (problem) {
          around.complain(String(problem));
          return false;
        }
      },
      js_guest_free: (handle: number) => {
        around.returnGuest(guests.get(handle)!);
        guests.delete(handle);
      },
      js_guest_pages: (handle: number) => memoryOf(handle).length / PAGE,
      js_guest_grow: (handle: number, pages: number) => guests.get(handle)!.grow(pages >>> 0),
      js_guest_read: (handle: number, at: number, into: number, length: number) => copy(memoryOf(handle), at >>> 0, this.bytes, into, length),
      js_guest_write: (handle: number, at: number, data: number, length: number) => copy(this.bytes, data, memoryOf(handle), at >>> 0, length),
      js_guest_resume: (handle: number, message: number, id: bigint, length: number, state: number) => {
        const guest = guests.get(handle)!;
        const wasEntered = this.isEntered; // by a relative, beneath whose tick this one runs
        this.isEntered = false;
        const outcome = guest.resume(message, id, length);
        this.isEntered = wasEntered;
        this.words.setUint32(state, guest.state, true);
        return outcome;
      },
      js_breathe: () => around.breathe(),
      js_image_len: () => around.kit.image.length,
      js_image_read: (at: number, into: number, length: number) => copy(around.kit.image, at, this.bytes, into, length),
    };
  }

  private platform(): Imports {
    const { around } = this;
    return {
      js_wall_ms: Date.now,
      js_monotonic_ms: monotonicMs,
      js_cpu_ms: () => around.clock.read(),
      platform_nap: (ms: number) => around.clock.nap(ms),
      platform_entropy: (into: number, length: number) => {
        for (let done = 0; done < length; done += MOST_ENTROPY) crypto.getRandomValues(this.span(into + done, Math.min(MOST_ENTROPY, length - done)));
        return true;
      },
      js_asset: (name: number, length: number, into: number) => {
        let asset;
        try {
          asset = around.assets.find(this.text(name, length));
        } catch (problem) {
          around.complain((problem as Error).message);
          return ASSET_UNREACHABLE;
        }
        if (asset) this.append(into, asset);
        return asset ? ASSET_FOUND : ASSET_UNKNOWN;
      },
      js_write: (writing: number, data: number, length: number) => (around.write(writing, this.span(data, length).slice()) ? 0 : this.errorNumber('EIO')),
    };
  }

  private runEvents(): Imports {
    const { around } = this;
    return {
      js_on_output: (_user: number, stream: number, data: number, length: number) => around.tell(['output', stream, this.span(data, length)]),
      js_on_call: (id: bigint, index: number, args: number, length: number, key: number) => around.tell(['call', id, index, this.text(args, length), this.text(key)]),
      js_on_effect: (id: bigint, tool: number, args: number, length: number) => around.tell(['effect', id, this.text(tool), this.text(args, length)]),
      js_on_fetch: (id: bigint, ...fields: RequestFields) => around.tell(['fetch', id, this.readRequest(...fields)]),
      js_on_abandon: (id: bigint) => around.tell(['abandon', id]),
      js_on_wait: (ms: number) => around.end(ms),
      js_on_result: (_user: number, result: number) => around.end(this.takeResult(result)),
    };
  }

  private readRequest(...[method, url, host, port, isHttps, target, lines, count, body, length, mostBytes]: RequestFields) {
    const headers = Array.from({ length: count }, (_, i): [string, string] => {
      const line = toLatin1(this.span(this.word(lines + 4 * i)));
      return [line.slice(0, line.indexOf(':')), line.slice(line.indexOf(':') + ': '.length)];
    });
    const where = { url: this.text(url), host: this.text(host), port, isHttps: Boolean(isHttps), target: this.text(target) };
    return { method: this.text(method), ...where, headers, body: body ? this.span(body, length).slice() : null, mostBytes };
  }

  private takeResult(result: number): RawResult {
    const { exports } = this;
    const length = this.room(4);
    const parts = [1, 2, 3, 4, 5, 6, 7, 8].map((part) => {
      const at = exports.hutch_result_get(result, part, length);
      if (!at) throw new Error('the host is out of memory');
      return this.text(at, this.word(length));
    });
    const raw = [exports.hutch_result_status(result), exports.hutch_result_exit_code(result), ...parts] as RawResult;
    exports.hutch_result_free(result);
    return raw;
  }
}

type RequestFields = [
  method: number, url: number, host: number, port: number, isHttps: number, target: number,
  lines: number, count: number, body: number, length: number, mostBytes: number,
];

function copy(from: Uint8Array, at: number, to: Uint8Array, into: number, length: number): void {
  const WORTH_A_VIEW = 48;
  if (length >= WORTH_A_VIEW) to.set(from.subarray(at, at + length), into);
  else for (let i = 0; i < length; i++) to[into + i] = from[at + i]!;
}
