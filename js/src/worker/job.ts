import type { RawResult, RunEvent } from '../protocol.js';
import type { Core } from './core.js';
import type { Gathered } from './operations.js';

/** A request in progress. Its events are sent in batches, since a message costs far more than an event. */
export class Job implements Gathered {
  box?: number;
  readonly ends: (RawResult | number)[] = [];
  complaint?: string;
  /** By the worker's clocks. */
  startedAt?: number;
  sentAt = 0;
  private events: RunEvent[] = [];
  private output = { stream: 0, data: new Uint8Array(), length: 0 };

  constructor(
    readonly id: number,
    readonly family: number,
    readonly core: Core,
  ) {}

  /** Output is only borrowed. */
  add(event: RunEvent): void {
    if (event[0] !== 'output' || event[1] !== this.output.stream) this.endOutput();
    if (event[0] !== 'output') return void this.events.push(event);
    const { output } = this;
    const length = output.length + event[2].length;
    if (length > output.data.length) {
      const larger = new Uint8Array(2 * length);
      larger.set(output.data);
      output.data = larger;
    }
    output.data.set(event[2], output.length);
    output.stream = event[1];
    output.length = length;
  }

  takeEvents(): RunEvent[] {
    this.endOutput();
    return this.events.splice(0);
  }

  private endOutput(): void {
    const { stream, data, length } = this.output;
    if (length) this.events.push(['output', stream, data.slice(0, length)]);
    this.output.length = 0;
  }
}
