import type { RawResult } from './protocol.js';
import type { CallRecord, FetchRecord, Pending, Status } from './types.js';
import { decode, decodeRecords } from './values.js';

const STATUSES = ['ok', 'error', 'limit', 'paused'] as const;

/** What came of a run. `String(result)` is what to show the model. */
export class Result {
  /** `"limit"` when one of the `limits` ended the run. */
  readonly status: Status;
  /** The script's whole value, or undefined if it gave none. */
  readonly value: unknown;
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
  /** Why the run failed. */
  readonly error: string | null;
  /** Hints for the model, which a script cannot hide. */
  readonly notes: string[];
  /** This run's calls and requests, denied ones included. */
  readonly calls: (CallRecord | FetchRecord)[];
  /** Those that a paused run waits for. */
  readonly pending: Pending[];
  readonly #text: string;

  /** @internal */
  constructor([status, exitCode, value, stdout, stderr, error, notes, calls, text, pending]: RawResult) {
    this.status = STATUSES[status] ?? 'error';
    this.value = value ? decode(value) : undefined;
    this.stdout = stdout;
    this.stderr = stderr;
    this.exitCode = exitCode;
    this.error = error || null;
    this.notes = notes ? (JSON.parse(notes) as string[]) : [];
    this.calls = decodeRecords(calls);
    this.pending = decodeRecords(pending);
    this.#text = text;
  }

  /** What to show the model, cut to `resultChars`. */
  toString(): string {
    return this.#text;
  }
}
