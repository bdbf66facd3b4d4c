// A family's requests to its worker, and each sandbox's turn at making them.
import { describeError } from './checks.js';
import { FileError, HutchError, PolicyError, TokenError } from './errors.js';
import { evict, send, type Answer, type Tenant } from './pool.js';
import { STATUS, WRITING, type Failure, type Operations, type RunEvent } from './protocol.js';
import type { Store } from './types.js';

type Name = keyof Operations;
type Outcome<K extends Name> = Promise<ReturnType<Operations[K]>>;
type AfterBox<K extends Name> = Parameters<Operations[K]> extends [number, ...infer Rest] ? Rest : never;
type OnEvents = (events: RunEvent[]) => void;

function errorOf({ status, message, code = 'EIO', line = 0, column = 0 }: Failure): HutchError {
  if (status === STATUS.badPolicy) return new PolicyError(message, line, column);
  if (status === STATUS.file) return new FileError(message, code);
  return status === STATUS.badToken ? new TokenError(message) : new HutchError(message);
}

let lastFamily = 0;

export class Family implements Tenant {
  readonly id = ++lastFamily;
  place: Tenant['place'] = true;
  store?: Store & { append(data: Uint8Array, isDurable: boolean): unknown };
  /** The sandbox that was opened first, whose `store` that is. */
  founder?: number;
  writeAudit?: (line: string) => unknown;
  /** Then `writeAudit` only gets a copy. */
  hasAuditFile = false;
  /** Sandboxes that are open, and requests in flight. */
  private users = 0;
  private loss?: HutchError;
  /** The last of the writes in progress, and of the answers that came after them. */
  private backlog?: Promise<void> | undefined;

  request<K extends Name>(operation: K, args: Parameters<Operations[K]>, onEvents?: OnEvents): Outcome<K> {
    return new Promise((resolve, reject) => {
      if (this.loss) return reject(this.loss);
      const fail = (problem: unknown) => {
        reject(problem as Error);
        this.leave();
      };
      const accept = (message: Answer): void => {
        if (message[0] === 'events') return this.loss ? undefined : onEvents?.(message[2]);
        if (this.loss || message[0] === 'failed') return fail(this.loss ?? errorOf(message[2] as Failure));
        if (operation === 'open' || operation === 'replay') this.users++;
        resolve(message[2] as Awaited<Outcome<K>>);
        this.leave();
      };
      // No effect may go ahead of its record.
      const answer = (message: Answer) => (this.backlog ? this.inOrder(() => accept(message)) : accept(message));
      this.users++;
      send({ tenant: this, operation, args, answer, fail });
    });
  }

  leave(): void {
    if (--this.users === 0) evict(this);
  }

  lose(problem: HutchError): void {
    this.loss ??= problem;
  }

  write(writing: number, data: Uint8Array, receipt: Int32Array | null): void {
    this.inOrder(async () => {
      let failure;
      try {
        if (!this.loss) await this.perform(writing, data);
      } catch (cause) {
        failure = new HutchError(`the ${writing === WRITING.auditLine ? 'audit log' : 'state'} could not be written: ${describeError(cause)}`, { cause });
        console.error('hutch:', failure.message);
      }
      if (receipt) {
        Atomics.store(receipt, 0, failure ? 2 : 1);
        Atomics.notify(receipt, 0);
      } else if (failure && !(writing === WRITING.auditLine && this.hasAuditFile)) {
        this.lose(failure); // the core has gone on as if it were written
      }
    });
  }

  private inOrder(task: () => unknown): void {
    const last = (this.backlog ?? Promise.resolve()).then(task).then(() => {
      if (this.backlog === last) this.backlog = undefined;
    });
    this.backlog = last;
  }

  private perform(writing: number, data: Uint8Array): unknown {
    if (writing === WRITING.auditLine) return this.writeAudit?.(new TextDecoder().decode(data));
    return writing === WRITING.replace ? this.store?.replace?.(data) : this.store?.append(data, writing === WRITING.appendDurably);
  }
}

/** For what needs no sandbox. */
export function askAlone<K extends Name>(operation: K, ...args: Parameters<Operations[K]>): Outcome<K> {
  return new Family().request(operation, args);
}

/** Lets tasks go one at a time, in order. */
export class Turns {
  private isTaken = false;
  private readonly waiting: (() => void)[] = [];

  /** `signal` gives up the place in the queue. */
  async take<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.isTaken) await this.wait(signal);
    this.isTaken = true;
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      this.isTaken = next !== undefined;
      next?.();
    }
  }

  private wait(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const go = () => {
        signal?.removeEventListener('abort', leave);
        resolve();
      };
      const leave = () => {
        this.waiting.splice(this.waiting.indexOf(go), 1);
        reject(signal?.reason as Error);
      };
      this.waiting.push(go);
      signal?.addEventListener('abort', leave, { once: true });
    });
  }
}

type Lease = [family: Family, box: number, afterClose: (() => Promise<void>) | undefined];

async function release([family, box, afterClose]: Lease): Promise<void> {
  await family.request('close', [box]).catch(() => undefined); // a sandbox that is lost is as good as closed
  family.leave();
  await afterClose?.();
}

/** A sandbox that is dropped without `close()` is closed once nothing can reach it. */
const forgotten = new FinalizationRegistry<Lease>((lease) => {
  const [family, box, closesFile] = lease;
  if (box === family.founder && !closesFile) delete family.store; // another sandbox may have it by now
  release(lease).catch(() => undefined);
});

/** One sandbox's requests. */
export class Line {
  private readonly turns = new Turns();
  private closing?: Promise<void>;

  constructor(
    readonly family: Family,
    readonly box: number,
    private readonly afterClose?: () => Promise<void>,
  ) {
    family.founder ??= box;
    forgotten.register(this, [family, box, afterClose], this);
  }

  get isClosed(): boolean {
    return this.closing !== undefined;
  }

  async request<K extends Name>(operation: K, args: Parameters<Operations[K]>, onEvents?: OnEvents): Outcome<K> {
    if (this.closing) throw new HutchError('the sandbox is closed');
    inUse.set(args, this);
    try {
      return await this.turns.take(() => this.family.request(operation, args, onEvents));
    } finally {
      inUse.delete(args);
    }
  }

  ask<K extends Name>(operation: K, ...args: AfterBox<K>): Outcome<K> {
    return this.request(operation, [this.box, ...args] as unknown as Parameters<Operations[K]>);
  }

  close(): Promise<void> {
    forgotten.unregister(this);
    return (this.closing ??= this.turns.take(() => release([this.family, this.box, this.afterClose])));
  }
}

/** Keeps a line from being collected, and so closed, ahead of its requests. */
const inUse = new Map<object, Line>();
