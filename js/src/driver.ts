// Drives a sandbox's runs: performs the effects that the core hands out, and sends back the replies.
import { host } from '#host';
import { describeError, kindOf } from './checks.js';
import { review } from './effects.js';
import { HutchError } from './errors.js';
import { Turns, type Line } from './family.js';
import type { Beginning, Flag, Reply, RunEvent } from './protocol.js';
import { Result } from './result.js';
import type { Setup } from './settings.js';
import type { Call, Pending, ResumeOptions } from './types.js';
import { encode } from './values.js';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const NOT_MADE = 'The call was not made, as the application had stopped the run.';

/** A call or request that has been handed out. Few tools look at `signal`, and making one is not cheap. */
class Flight implements Call {
  #controller?: AbortController;

  constructor(
    readonly context: Call['context'],
    readonly idempotencyKey: string,
  ) {}

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get isAbandoned(): boolean {
    return this.#controller?.signal.aborted ?? false;
  }

  abandon(): void {
    (this.#controller ??= new AbortController()).abort();
  }
}

/** The run in progress. */
class Run {
  /** Why the application stopped it. */
  stop?: { reason: unknown };
  /** Events that came ahead of the worker's answer. They are dealt with in the caller's async context. */
  early: RunEvent[] = [];
  wake?: (() => void) | undefined;
  readonly decoders: (TextDecoder | undefined)[] = [];

  constructor(readonly onOutput: ResumeOptions['onOutput']) {}
}

export class Driver {
  private readonly turns = new Turns();
  private readonly flights = new Map<bigint, Flight>();
  private replies: Reply[] = [];
  private current: Run | undefined;
  private isStepping = false;
  private isInCallback = false;
  /** The worker has it too. It is raised once, and then replaced. */
  private flag: Flag | undefined;

  constructor(
    private readonly line: Line,
    private readonly setup: Setup,
  ) {}

  /** Without a script, the paused run goes on. */
  run(script: Beginning['script'], { onOutput, signal }: ResumeOptions, cancels = false): Promise<Result> {
    if (this.isInCallback) throw new HutchError('a tool or callback may not run a script in the sandbox that called it; use a child or another sandbox');
    const task = async () => {
      signal?.throwIfAborted();
      const run = (this.current = new Run(onOutput));
      const onAbort = () => this.stop(run, signal?.reason);
      signal?.addEventListener('abort', onAbort);
      try {
        let result = await this.step(run, { script, streams: onOutput !== undefined }, cancels);
        while (result.status === 'paused' && (await this.goesOn(run, result.pending))) {
          result = await this.step(run, { streams: onOutput !== undefined }, false);
        }
        for (const stream of [1, 2]) this.print(run, stream, run.decoders[stream]?.decode());
        if (run.stop) throw run.stop.reason;
        return result;
      } finally {
        signal?.removeEventListener('abort', onAbort);
        this.current = undefined;
      }
    };
    return this.turns.take(task, signal);
  }

  close(): Promise<void> {
    if (this.current) this.stop(this.current, new HutchError('the sandbox was closed during the run'));
    this.abandonAll();
    this.dropFlag();
    return this.line.close();
  }

  private stop(run: Run, reason: unknown): void {
    if (run !== this.current || run.stop) return;
    run.stop = { reason };
    this.dropFlag();
    run.wake?.();
  }

  private dropFlag(): void {
    if (this.flag !== undefined) host.raiseFlag(this.flag);
    this.flag = undefined;
  }

  private abandonAll(): void {
    for (const flight of this.flights.values()) flight.abandon();
    this.flights.clear();
  }

  /** Until the run is over or paused. */
  private async step(run: Run, start: Beginning, cancels: boolean): Promise<Result> {
    this.isStepping = true;
    try {
      for (let beginning: Beginning | null = start; ; beginning = null) {
        const flag = beginning && this.flag === undefined && !run.stop ? (this.flag = host.newFlag()) : null;
        const [events, end] = await this.exchange(run, beginning, cancels || run.stop !== undefined, flag);
        for (const event of events) this.handle(run, event);
        if (typeof end !== 'number') return new Result(end);
        if (!this.replies.length && !run.stop) await this.sleep(run, end);
      }
    } catch (problem) {
      this.dropFlag();
      if (this.line.isClosed) this.abandonAll();
      throw run.stop ? run.stop.reason : problem;
    } finally {
      this.isStepping = false;
      this.sendLateReplies();
    }
  }

  private async exchange(run: Run, beginning: Beginning | null, interrupts: boolean, flag: Flag | null) {
    const replies = this.replies;
    this.replies = [];
    let isAnswered = false;
    const answer = this.line.request('drive', [this.line.box, beginning, replies, interrupts, flag], (events) => {
      run.early = run.early.concat(events);
      run.wake?.();
    });
    const onAnswer = () => {
      isAnswered = true;
      run.wake?.();
    };
    answer.then(onAnswer, onAnswer);
    while (!isAnswered) {
      await new Promise<void>((resolve) => (run.wake = resolve));
      while (run.early.length) for (const event of run.early.splice(0)) this.handle(run, event);
    }
    return answer;
  }

  private async sleep(run: Run, ms: number): Promise<void> {
    let timer;
    await new Promise<void>((resolve) => {
      run.wake = resolve;
      timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS));
    });
    clearTimeout(timer);
  }

  private handle(run: Run, event: RunEvent): void {
    if (this.line.isClosed) return;
    // The worker hands these out before it hears of the stop.
    if (run.stop && (event[0] === 'call' || event[0] === 'effect' || event[0] === 'fetch')) return void this.replies.push(['error', event[1], NOT_MADE]);
    const { context, handlers, onEffect } = this.setup;
    switch (event[0]) {
      case 'call': {
        const [, id, index, args, key] = event;
        const flight = new Flight(context, key);
        return this.perform(id, flight, () => handlers[index]!(args, flight), (value) => ['value', id, encodeResult(value)]);
      }
      case 'effect': {
        const [, id, tool, args] = event;
        return this.perform(id, new Flight(context, ''), () => review(onEffect!, tool, args), (ruling) => ['value', id, ruling]);
      }
      case 'fetch': {
        const [, id, request] = event;
        const flight = new Flight(context, '');
        const allows = (address: string) => this.line.ask('allowsAddress', id, address).catch(() => false);
        return this.perform(id, flight, () => host.fetch(request, allows, flight.signal), (response) => ['response', id, response]);
      }
      case 'abandon':
        this.flights.get(event[1])?.abandon();
        return void this.flights.delete(event[1]);
      case 'output': {
        const decoder = (run.decoders[event[1]] ??= new TextDecoder('utf-8', { ignoreBOM: true }));
        return this.print(run, event[1], decoder.decode(event[2], { stream: true }));
      }
    }
  }

  private perform<T>(id: bigint, flight: Flight, work: () => T | PromiseLike<T>, replyOf: (outcome: T) => Reply): void {
    const send = (reply: Reply) => {
      this.flights.delete(id);
      this.replies.push(reply);
      if (this.isStepping) this.current?.wake?.();
      else this.sendLateReplies();
    };
    // A tool that gives up when it is told to has no outcome to log.
    const fail = (problem: unknown) => {
      if (!flight.isAbandoned || (problem as Error | undefined)?.name !== 'AbortError') send(['error', id, describeError(problem)]);
    };
    const finish = (outcome: T) => {
      try {
        const reply = replyOf(outcome);
        if (reply[0] !== 'response' || !flight.isAbandoned) send(reply);
      } catch (problem) {
        send(['error', id, problem instanceof HutchError ? problem.message : describeError(problem)]);
      }
    };
    this.flights.set(id, flight);
    try {
      const outcome = this.callOut(work);
      if (typeof (outcome as PromiseLike<T> | null | undefined)?.then === 'function') Promise.resolve(outcome).then(finish, fail);
      else finish(outcome as T);
    } catch (problem) {
      fail(problem);
    }
  }

  /** A run that `work` started would wait for the one that is waiting for `work`. */
  private callOut<T>(work: () => T): T {
    this.isInCallback = true;
    try {
      return work();
    } finally {
      this.isInCallback = false;
    }
  }

  /** They are only logged. */
  private sendLateReplies(): void {
    if (this.replies.length) this.line.ask('reply', this.replies.splice(0)).catch(() => undefined);
  }

  private print(run: Run, stream: number, text: string | undefined): void {
    if (!text || run.stop) return;
    try {
      const returned = run.onOutput?.(text, stream === 1 ? 'stdout' : 'stderr');
      if (returned instanceof Promise) returned.catch((problem: unknown) => this.stop(run, problem));
    } catch (problem) {
      this.stop(run, problem);
    }
  }

  /** Puts a paused run's calls to `onAsk`. A run that was stopped goes on too, in order to end. */
  private async goesOn(run: Run, pending: Pending[]): Promise<boolean> {
    const { onAsk } = this.setup;
    if (!onAsk) return run.stop !== undefined;
    try {
      for (const call of pending) {
        if (call.inDoubt || run.stop) continue;
        const { id } = call;
        const stopped = new Promise<void>((resolve) => (run.wake = resolve));
        const answer: unknown = await Promise.race([stopped, this.callOut(() => onAsk(call))]);
        if (run.stop) break;
        if (answer === true) await this.line.ask('approve', id, undefined);
        else if (answer === false || typeof answer === 'string') await this.line.ask('reject', id, answer ? answer.toWellFormed() : undefined, undefined);
        else if (answer != null) throw new HutchError(`onAsk must return true, false, a reason to reject, or nothing; not ${kindOf(answer)}`);
      }
      return run.stop !== undefined || (JSON.parse(await this.line.ask('text', 'pending')) as unknown[]).length < pending.length;
    } catch (problem) {
      this.stop(run, problem);
      return true;
    }
  }
}

function encodeResult(value: unknown): string {
  try {
    return encode(value, 'result');
  } catch (cause) {
    throw new HutchError(`The call was made, but ${cause instanceof HutchError ? cause.message : `its result cannot be read: ${describeError(cause)}`}.`, { cause });
  }
}
