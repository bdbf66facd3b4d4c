// What differs between Node and a browser on the application's thread. `#host` is node/host.ts or browser/host.ts.
import type { Flag, FromWorker, HttpRequest, HttpResponse, ToWorker } from './protocol.js';
import type { Store } from './types.js';

export interface Thread {
  post(message: ToWorker, transfer: ArrayBuffer[]): void;
  /** Whether it keeps the process alive. */
  hold(isHeld: boolean): void;
  end(): void;
}

export interface StateFile extends Store {
  append(data: Uint8Array, isDurable?: boolean): Promise<void>;
  close(): Promise<void>;
}

export interface Host {
  /** Whether a busy worker can read its messages, and so hand back those of other families. */
  readonly sharesWorkers: boolean;
  readonly cores: number;
  spawn(onMessage: (message: FromWorker) => void, onDeath: (problem: unknown) => void): Thread;
  /** A timer that does not keep the process alive. */
  later(action: () => void, ms: number): void;
  newFlag(): Flag;
  raiseFlag(flag: Flag): void;
  /** Never rejects. */
  fetch(request: HttpRequest, allows: (address: string) => Promise<boolean>, signal: AbortSignal): Promise<HttpResponse>;
  /** These two throw where there are no files. `what` names the option. */
  absolutePath(path: string, what: string): string;
  openState(path: string): Promise<StateFile>;
}
