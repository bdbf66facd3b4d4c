// A worker's families and requests.
//
// A guest cannot be set aside in mid-slice, so one that computes for long holds the worker. From its ticks, the worker
// then reads its messages: it serves the guest's relatives on top of it, and hands other families back whole.
import { buffersOf, STATUS, type Failure, type Kit, type Luggage, type RawResult, type RunEvent, type ToWorker } from '../protocol.js';
import { Assets } from './assets.js';
import { CpuClock } from './clock.js';
import { Core, Refusal, type Surroundings } from './core.js';
import { Guest } from './guest.js';
import { Job } from './job.js';
import { operations } from './operations.js';
import type { System } from './system.js';

type Request = Extract<ToWorker, ['request', ...unknown[]]>;

const BUSY_AFTER_MS = 50;
const SEND_EVENTS_EVERY_MS = 10;
/** Each takes its part of the machine's stack. */
const MOST_NESTED = 4;
const MOST_SPARES = 16;
const LARGEST_SPARE_CORE = 16 << 20;

export class Server implements Surroundings {
  readonly clock: CpuClock;
  readonly assets: Assets;
  /** A failure stands for a family that is beyond use. */
  private readonly families = new Map<number, Core | Failure>();
  private readonly jobs: Job[] = [];
  private readonly deferred: Request[] = [];
  private readonly spareCores: Core[] = [];
  private readonly spareGuests: Guest[] = [];
  private readonly usedGuests: Guest[] = [];

  constructor(
    readonly kit: Kit,
    readonly system: System,
  ) {
    this.clock = new CpuClock(system);
    this.assets = new Assets(kit.packs, (url) => this.clock.aside(() => system.read(url)));
  }

  receive(message: ToWorker): void {
    if (message[0] === 'forget') return this.forget(message[1]);
    for (let request: Request | undefined = message; request; request = this.deferred.shift()) this.serve(request);
    // Now that the answer is on its way.
    for (const guest of this.usedGuests.splice(0)) {
      guest.reset(this.system.clear);
      this.spareGuests.push(guest);
    }
  }

  private forget(family: number): void {
    const core = this.families.get(family);
    this.families.delete(family);
    const isClean = core instanceof Core && core.boxes.size === 0 && core.bytes.length <= LARGEST_SPARE_CORE;
    if (isClean && this.spareCores.length < MOST_SPARES) this.spareCores.push(core);
  }

  private admit(family: number, arrival: Luggage | boolean): void {
    if (!arrival) return;
    try {
      const core = (arrival === true && this.spareCores.pop()) || new Core(this);
      if (arrival !== true) core.unpack(arrival);
      this.families.set(family, core);
    } catch (problem) {
      this.families.set(family, { status: STATUS.noMemory, message: `there is no room for the sandbox; close some others (${String(problem)})` });
    }
  }

  private serve([, id, family, operation, args, arrival]: Request): void {
    this.admit(family, arrival);
    const core = this.families.get(family);
    if (!(core instanceof Core)) return this.system.post(core ? ['failed', id, core] : ['back', id, false], []);
    const job = new Job(id, family, core);
    this.jobs.push(job);
    try {
      const perform = operations[operation] as (core: Core, job: Job, ...args: unknown[]) => unknown;
      const value = core.lending(() => perform(core, job, ...args));
      core.exports.guest_put_heap_back();
      this.system.post(['done', id, value], value instanceof Uint8Array ? [value.buffer as ArrayBuffer] : []);
    } catch (problem) {
      this.system.post(['failed', id, this.failureOf(job, problem)], []);
    } finally {
      this.jobs.pop();
    }
  }

  private failureOf({ family, core, complaint }: Job, problem: unknown): Failure {
    if (problem instanceof Refusal) {
      core.exports.guest_put_heap_back();
      return complaint ? { ...problem.failure, message: `${complaint}, and so: ${problem.message}` } : problem.failure;
    }
    const failure = { status: STATUS.system, message: `the sandbox's core failed, so it and its relatives cannot be used again: ${String(problem)}` };
    this.families.set(family, failure);
    return failure;
  }

  private get job(): Job {
    return this.jobs.at(-1)!;
  }

  breathe(): void {
    const { job, system } = this;
    const flag = job.box === undefined ? null : (job.core.boxes.get(job.box) ?? null);
    if (flag !== null && system.isRaised(flag)) job.core.exports.hutch_interrupt(job.box!);
    if (performance.now() - job.sentAt >= SEND_EVENTS_EVERY_MS) this.sendEvents(job);
    const now = this.clock.readWithNaps();
    if (now - (job.startedAt ??= now) < BUSY_AFTER_MS) return;
    this.clock.aside(() => this.readMessages(this.jobs.length < MOST_NESTED));
    if (this.families.get(job.family) !== job.core) throw new Error('it failed for a relative');
  }

  private sendEvents(job: Job): void {
    const events = job.takeEvents();
    if (events.length) this.system.post(['events', job.id, events], []);
    job.sentAt = performance.now();
  }

  private readMessages(mayNest: boolean): void {
    const MOST_AT_ONCE_MS = 20; // or a relative that is always asking would leave the busy guest no time
    const end = performance.now() + MOST_AT_ONCE_MS;
    for (let message; performance.now() < end && (message = this.system.receive()); ) {
      if (message[0] === 'forget') {
        this.forget(message[1]);
        continue;
      }
      const [, id, family, operation, args, arrival, stays] = message;
      const isRelative = this.jobs.some((job) => job.family === family);
      if (!isRelative && !stays) {
        this.handBack(id, family, arrival);
      } else if (isRelative && mayNest) {
        this.serve(message);
      } else {
        this.admit(family, arrival);
        this.deferred.push(['request', id, family, operation, args, false, stays]);
      }
    }
  }

  private handBack(id: number, family: number, arrival: Luggage | boolean): void {
    const core = this.families.get(family);
    if (core && !(core instanceof Core)) return this.system.post(['failed', id, core], []);
    const luggage = core ? core.pack() : arrival;
    this.families.delete(family);
    this.system.post(['back', id, luggage], buffersOf(luggage));
  }

  write(writing: number, data: Uint8Array<ArrayBuffer>): boolean {
    const receipt = this.system.hasSharedMemory ? new Int32Array(new SharedArrayBuffer(4)) : null;
    this.system.post(['write', this.job.family, writing, data, receipt], [data.buffer]);
    if (!receipt) return true;
    this.clock.aside(() => {
      while (Atomics.wait(receipt, 0, 0, BUSY_AFTER_MS) === 'timed-out') this.readMessages(false);
    });
    return Atomics.load(receipt, 0) === 1;
  }

  takeGuest(core: Core): Guest {
    return this.spareGuests.pop() ?? new Guest(this.kit, core);
  }

  returnGuest(guest: Guest): void {
    if (guest.canBeReused && this.spareGuests.length + this.usedGuests.length < MOST_SPARES) this.usedGuests.push(guest);
  }

  tell(event: RunEvent): void {
    this.job.add(event);
  }

  end(outcome: RawResult | number): void {
    this.job.ends.push(outcome);
  }

  complain(problem: string): void {
    this.job.complaint = problem;
  }
}
