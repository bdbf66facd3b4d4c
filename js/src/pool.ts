// The workers, which all sandboxes share. A worker that a script keeps busy hands other families back, to be placed again.
import { host } from '#host';
import { describeError } from './checks.js';
import { HutchError } from './errors.js';
import type { Thread } from './host.js';
import { buffersOf, type FromWorker, type Luggage, type Operations } from './protocol.js';

/** With this many busy, a request waits for one of them. */
const MOST_WORKERS = Math.max(32, 2 * host.cores);
/** With this many requests waiting, another core is worth starting a worker for. */
const WORTH_ANOTHER = 8;
/** Every few new memories make V8 collect a worker's whole heap, whose size goes by its families. */
const CROWDED = 64;
const RETIRE_AFTER_MS = 10_000;

export type Answer = Extract<FromWorker, ['done' | 'failed' | 'events', ...unknown[]]>;

/** A family, as the pool sees it. */
export interface Tenant {
  readonly id: number;
  /** Its worker; or, while it has none, what the next one needs to take it in. */
  place: Worker | Luggage | true;
  write(writing: number, data: Uint8Array, receipt: Int32Array | null): void;
  /** Its worker died. */
  lose(problem: HutchError): void;
}

export interface Request {
  tenant: Tenant;
  operation: keyof Operations;
  args: unknown[];
  answer(message: Answer): void;
  fail(problem: unknown): void;
}

const workers = new Set<Worker>();
let lastRequest = 0;

class Worker {
  readonly tenants = new Map<number, Tenant>();
  readonly requests = new Map<number, Request>();
  /** It has handed a request back, and is still at work. */
  isBusy = false;
  private mayRetire = false;
  private readonly thread: Thread = host.spawn(
    (message) => this.receive(message),
    (problem) => this.die(problem),
  );

  post(request: Request, arrival: Luggage | boolean): void {
    const id = ++lastRequest;
    const stays = workers.size >= MOST_WORKERS && [...workers].every((worker) => worker === this || worker.isBusy);
    this.thread.post(['request', id, request.tenant.id, request.operation, request.args, arrival, stays], buffersOf(arrival));
    if (this.requests.set(id, request).size === 1) this.thread.hold(true);
  }

  forget(tenant: Tenant): void {
    if (!this.tenants.delete(tenant.id)) return;
    this.thread.post(['forget', tenant.id], []);
    this.retireIfUnused();
  }

  private receive(message: FromWorker): void {
    if (message[0] === 'write') return this.tenants.get(message[1])?.write(message[2], message[3], message[4]);
    const request = this.requests.get(message[1]);
    if (!request) return;
    if (message[0] === 'events') return request.answer(message);
    this.requests.delete(message[1]);
    this.isBusy = message[0] === 'back' && this.requests.size > 0;
    if (this.requests.size === 0) this.thread.hold(false);
    if (message[0] === 'back') this.sendElsewhere(request, message[2]);
    else request.answer(message);
  }

  private sendElsewhere(request: Request, arrival: Luggage | boolean): void {
    if (arrival) {
      this.tenants.delete(request.tenant.id);
      request.tenant.place = arrival;
    }
    send(request);
  }

  private retireIfUnused(): void {
    if (this.tenants.size || workers.size === 1 || this.mayRetire) return;
    this.mayRetire = true;
    host.later(() => {
      this.mayRetire = false;
      if (!this.tenants.size && !this.requests.size && workers.size > 1 && workers.delete(this)) this.thread.end();
    }, RETIRE_AFTER_MS);
  }

  private die(cause: unknown): void {
    if (!workers.delete(this)) return;
    const problem = new HutchError(`the sandbox's worker failed: ${describeError(cause)}`, { cause });
    for (const tenant of this.tenants.values()) tenant.lose(problem);
    for (const request of this.requests.values()) request.fail(problem);
    this.tenants.clear();
    this.thread.end();
  }
}

/** The least loaded of those that suit. */
function leastLoaded(suits: (worker: Worker) => boolean): Worker | undefined {
  let best: Worker | undefined;
  for (const worker of workers) if (suits(worker) && (!best || worker.requests.size < best.requests.size)) best = worker;
  return best;
}

function existingWorker(): Worker | undefined {
  if (!host.sharesWorkers) return leastLoaded((worker) => worker.tenants.size === 0);
  const best = leastLoaded((worker) => !worker.isBusy && worker.tenants.size < CROWDED);
  if (workers.size >= MOST_WORKERS) return best ?? leastLoaded((worker) => !worker.isBusy) ?? leastLoaded(() => true);
  return best && (best.requests.size < WORTH_ANOTHER || workers.size >= host.cores) ? best : undefined;
}

function chooseWorker(): Worker {
  const worker = existingWorker() ?? new Worker();
  workers.add(worker);
  return worker;
}

export function send(request: Request): void {
  const { tenant } = request;
  try {
    if (tenant.place instanceof Worker) return tenant.place.post(request, false);
    const worker = chooseWorker();
    worker.post(request, tenant.place);
    worker.tenants.set(tenant.id, tenant);
    tenant.place = worker;
  } catch (cause) {
    request.fail(new HutchError(`cannot reach a worker: ${describeError(cause)}`, { cause }));
  }
}

/** For a family with no sandbox and no request left. */
export function evict(tenant: Tenant): void {
  if (tenant.place instanceof Worker) tenant.place.forget(tenant);
}
