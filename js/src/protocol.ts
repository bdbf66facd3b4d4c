// What the application's thread and a worker say to each other.
//
// A *family* is a sandbox with its forks and children. They share budgets, so they live in one instance of the core.
// A sandbox is known by its address there. Each has at most one request in flight, so a request that a busy worker
// hands back can be sent elsewhere without passing another.

/** As src/wasm/api.c reads it. Figures are in the order of hutch_limits. */
export interface Settings {
  limits?: number[];
  tools?: { name: string; description?: string; input?: string; output?: string; timeout?: number }[];
  policy?: string;
  context?: string;
  knownTools?: readonly string[];
  env?: string[];
  timezone?: string;
  mounts?: { path: string; hostPath: string; mode: number }[];
  token?: string;
  trustedKeys?: readonly string[];
  audience?: string;
  revoked?: readonly string[];
  secretHeaders?: { url: string; name: string; value: string }[];
  intercepts?: boolean;
}

export interface Origin {
  forkOf?: number;
  parent?: number;
  withoutVariables?: boolean;
  store?: { canReplace: boolean };
  audit?: { path?: string; writes: boolean; redact?: readonly string[]; after?: string };
}

export interface Opening {
  settings: Settings;
  origin: Origin;
  key?: Uint8Array | undefined;
  saved?: Uint8Array | undefined;
  stored?: Uint8Array | undefined;
  files?: [path: string, content: Uint8Array][];
}

/** A flag that a worker can read while it is busy. */
export type Flag = Int32Array | string;

export interface Beginning {
  /** Without one, the paused run goes on. */
  script?: { code: string; lang: number; stdin: Uint8Array | undefined; filename: string | undefined };
  streams: boolean;
}

/** As hutch_request. */
export interface HttpRequest {
  method: string;
  url: string;
  host: string;
  port: number;
  isHttps: boolean;
  target: string;
  /** A character stands for a byte. */
  headers: [name: string, value: string][];
  body: Uint8Array<ArrayBuffer> | null;
  mostBytes: number;
}

/** As HUTCH_FETCH_ in hutch.h. */
export const FETCH = { broke: 1, noName: 2, address: 3, noConnection: 4, tls: 5, certificate: 6, timedOut: 7, tooBig: 8 };

/** As hutch_response. In `reason` and `headers`, a character stands for a byte. */
export interface HttpResponse {
  failure?: number;
  status?: number;
  reason?: string;
  headers?: string;
  body?: Uint8Array;
}

export type Reply = [kind: 'value' | 'error', id: bigint, text: string] | [kind: 'response', id: bigint, response: HttpResponse];

export type RunEvent =
  | [kind: 'call', id: bigint, toolIndex: number, args: string, idempotencyKey: string]
  | [kind: 'effect', id: bigint, tool: string, args: string]
  | [kind: 'fetch', id: bigint, request: HttpRequest]
  | [kind: 'abandon', id: bigint]
  | [kind: 'output', stream: number, data: Uint8Array];

/** The status and exit code, then the parts in the order of HUTCH_RESULT_ in hutch.h. */
export type RawResult = [
  status: number,
  exitCode: number,
  value: string,
  stdout: string,
  stderr: string,
  error: string,
  notes: string,
  calls: string,
  text: string,
  pending: string,
];

/** The events not yet sent, and then the result or the milliseconds to wait. */
export type Progress = [events: RunEvent[], end: RawResult | number];

export interface Terms {
  policy: string;
  expires: number;
  audience: string | undefined;
}

export interface Operations {
  open(opening: Opening): number;
  replay(saved: Uint8Array, key: Uint8Array | undefined, limits: number[], until: number): { box: number; results: RawResult[]; isFolded: boolean };
  close(box: number): void;
  drive(box: number, beginning: Beginning | null, replies: Reply[], interrupts: boolean, flag: Flag | null): Progress;
  reply(box: number, replies: Reply[]): void;
  allowsAddress(box: number, id: bigint, address: string): boolean;
  text(box: number, what: 'describe' | 'log' | 'pending' | 'file_changes'): string;
  readFile(box: number, what: 'read' | 'list' | 'original', path: string): Uint8Array;
  writeFile(box: number, path: string, content: Uint8Array): void;
  removeFile(box: number, path: string): void;
  applyChanges(box: number): void;
  approve(box: number, id: string, by: string | undefined): void;
  reject(box: number, id: string, reason: string | undefined, by: string | undefined): void;
  settle(box: number, id: string, value: string): void;
  save(box: number, key: Uint8Array | undefined): { data: Uint8Array; isFolded: boolean };
  keygen(): [secret: string, known: string];
  addBlock(isFirst: boolean, keyOrToken: string, terms: Terms): string;
  inspect(token: string): string;
}

/** As hutch_error, with the name of a file error as `code`. */
export interface Failure {
  status: number;
  message: string;
  code?: string;
  line?: number;
  column?: number;
}

/** As HUTCH_ in hutch.h. */
export const STATUS = { badPolicy: 2, noMemory: 4, system: 5, file: 6, badToken: 9 };

/** A family on its way to another worker. */
export interface Luggage {
  core: Uint8Array<ArrayBuffer>;
  guests: [handle: number, memoryBytes: number, heap: Uint8Array<ArrayBuffer>][];
  boxes: [box: number, flag: Flag | null][];
}

export function buffersOf(arrival: Luggage | boolean): ArrayBuffer[] {
  return typeof arrival === 'boolean' ? [] : [arrival.core.buffer, ...arrival.guests.map(([, , heap]) => heap.buffer)];
}

/** As src/wasm/js.h numbers them. */
export const WRITING = { append: 0, appendDurably: 1, replace: 2, auditLine: 3 };

export type ToWorker =
  /** `stays` forbids handing it back. A family that the worker lacks comes as luggage, or is new if that is true. */
  | [kind: 'request', id: number, family: number, operation: keyof Operations, args: unknown[], arrival: Luggage | boolean, stays: boolean]
  | [kind: 'forget', family: number];

export type FromWorker =
  | [kind: 'done', id: number, value: unknown]
  | [kind: 'failed', id: number, failure: Failure]
  | [kind: 'events', id: number, events: RunEvent[]]
  /** The worker is busy. The family comes too, unless it has left already or is yet to be made. */
  | [kind: 'back', id: number, arrival: Luggage | boolean]
  /** If there is a `receipt`, the worker waits for 1 in it, or for 2 if the write failed. */
  | [kind: 'write', family: number, writing: number, data: Uint8Array, receipt: Int32Array | null];

/** What a worker starts with. */
export interface Kit {
  core: WebAssembly.Module;
  guest: WebAssembly.Module;
  /** The guest's memory after boot, from `stackBytes` on. */
  image: Uint8Array;
  stackBytes: number;
  /** In order, with the name of the first asset in each. */
  packs: [first: string, url: string][];
}
