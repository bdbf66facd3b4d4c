// An instance of the guest. Its imports lead to the core of whichever sandbox is using it.
import type { Kit } from '../protocol.js';
import type { Core } from './core.js';
import type { System } from './system.js';

export const PAGE = 65536;
/** Turns of the guest's loops between two looks at the clock. */
const FUEL = 100_000;
const TICK_EVERY_MS = 5;

/** As resume_outcome in src/core/platform.h. */
const [RETURNED, TRAPPED, OUT_OF_STACK] = [0, 1, 2];

class CutOff extends Error {}

/** Firefox has an InternalError for it. */
const isOutOfStack = (problem: unknown) => problem instanceof RangeError || (problem as Error | undefined)?.name === 'InternalError';

let tickedAt = 0;

export class Guest {
  /** What the guest last returned. */
  state = 0;
  private view: Uint8Array<ArrayBuffer>;
  private isSound = true;
  private owner: { core: Core; handle: number } | undefined;
  private readonly memory: WebAssembly.Memory;
  private readonly entry: (message: number, id: bigint, length: number) => number;
  private readonly initialBytes: number;

  constructor(
    private readonly kit: Kit,
    core: Core,
  ) {
    const imports: Record<string, WebAssembly.ModuleImports> = { host: { tick: () => this.tick(), grow: (pages: number) => this.growIfAllowed(pages >>> 0) } };
    for (const { module, name, address, params } of core.guestImports()) (imports[module] ??= {})[name] = this.bridge(address, params);
    const { exports } = new WebAssembly.Instance(kit.guest, imports);
    this.memory = exports.memory as WebAssembly.Memory;
    this.entry = exports.resume as Guest['entry'];
    this.view = new Uint8Array(this.memory.buffer);
    this.initialBytes = this.view.length;
    this.view.set(kit.image, kit.stackBytes);
  }

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.view;
  }

  /** Memory cannot shrink, and a trap leaves the guest's globals as they were just then. */
  get canBeReused(): boolean {
    return this.isSound && this.view.length === this.initialBytes;
  }

  serve(core: Core, handle: number): void {
    this.owner = { core, handle };
  }

  /** Makes it as it was just after boot. It trusts nothing about where the guest wrote. */
  reset(clear: System['clear']): void {
    const { image, stackBytes } = this.kit;
    this.owner = undefined;
    clear(this.view.subarray(0, stackBytes));
    clear(this.view.subarray(stackBytes + image.length));
    this.view.set(image, stackBytes);
  }

  /** To this many pages in all. */
  grow(pages: number): boolean {
    try {
      if (pages * PAGE > this.view.length) this.memory.grow(pages - this.view.length / PAGE);
    } catch {
      return false;
    }
    this.view = new Uint8Array(this.memory.buffer);
    return true;
  }

  resume(message: number, id: bigint, length: number): number {
    try {
      this.state = this.entry(message, id, length);
      return RETURNED;
    } catch (problem) {
      this.isSound = false;
      if (this.owner?.core.isEntered) throw problem; // it came from the core, which is now in no state to go on
      return isOutOfStack(problem) ? OUT_OF_STACK : TRAPPED;
    }
  }

  private tick(): number {
    const now = performance.now();
    if (now - tickedAt < TICK_EVERY_MS) return FUEL;
    tickedAt = now;
    const { core, handle } = this.owner!;
    core.enter();
    const goesOn = core.exports.guest_tick(handle);
    core.isEntered = false;
    if (!goesOn) throw new CutOff();
    return FUEL;
  }

  private growIfAllowed(more: number): number {
    const { core, handle } = this.owner!;
    const before = this.view.length / PAGE;
    core.enter();
    const isAllowed = core.exports.guest_may_grow(handle, more);
    core.isEntered = false;
    return isAllowed && this.grow(before + more) ? before : -1;
  }

  private bridge(address: number, params: string): (...args: (number | bigint)[]) => number {
    return (...args) => {
      // libc drags in WASI functions that nothing of ours calls.
      if (!address) throw new CutOff();
      this.tick(); // an import can take long, and burns no fuel
      const { core, handle } = this.owner!;
      core.enter();
      const { words, argsAt } = core;
      for (let i = 0; i < params.length; i++) {
        const arg = args[i]!;
        if (typeof arg === 'bigint') {
          words.setBigInt64(argsAt + 8 * i, arg, true);
        } else {
          words.setInt32(argsAt + 8 * i, arg, true);
          words.setInt32(argsAt + 8 * i + 4, 0, true);
        }
      }
      const answer = core.exports.guest_invoke(handle, address, this.view.length / PAGE);
      core.isEntered = false;
      return answer;
    };
  }
}
