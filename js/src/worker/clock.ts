import type { System } from './system.js';

/** Across a shorter gap, it is not worth asking the system how the time was spent. */
const WORTH_ASKING_MS = 2;

const origin = performance.timeOrigin;

/** The same in every worker. */
export const monotonicMs = () => origin + performance.now();

function sleeper(): Int32Array | undefined {
  try {
    // A page that is not isolated has no SharedArrayBuffer to pass around, but may keep one to itself.
    return new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer);
  } catch {
    return undefined;
  }
}

/** JavaScript has no clock of a thread's CPU time. This is the time that passes, less what is known to have gone elsewhere. */
export class CpuClock {
  private total = 0;
  private readAt = performance.now();
  private queued = 0;
  private napped = 0;
  private bed?: Int32Array | undefined;

  constructor(private readonly system: System) {}

  read(): number {
    const now = performance.now();
    let passed = now - this.readAt;
    if (passed > WORTH_ASKING_MS) {
      const queued = this.system.queuedMs();
      passed = Math.max(0, passed - (queued - this.queued));
      this.queued = queued;
    }
    this.readAt = now;
    return (this.total += passed);
  }

  /** A guest that sleeps without yielding holds its worker as much as one that computes. */
  readWithNaps(): number {
    return this.read() + this.napped;
  }

  /** The time that `work` takes does not count for whoever is running now. */
  aside<T>(work: () => T): T {
    const before = this.read();
    try {
      return work();
    } finally {
      this.read();
      this.total = before;
    }
  }

  nap(ms: number): void {
    this.napped += ms;
    this.aside(() => {
      if ((this.bed ??= sleeper())) Atomics.wait(this.bed, 0, 0, ms);
      else for (const end = performance.now() + ms; performance.now() < end; );
    });
  }
}
