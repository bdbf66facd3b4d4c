// The public types that have no code of their own.

/** What a script passed. Without a schema, nothing is known of its members. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Args = any;

export type JsonSchema = object;

/** A schema from zod, ArkType, Valibot or another library that follows Standard Schema and Standard JSON Schema. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly vendor: string;
    readonly validate: (value: unknown) => unknown;
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A tool's second parameter. */
export interface Call {
  /** The sandbox's `context`. */
  readonly context: Readonly<Record<string, unknown>>;
  /** No other call has it, and it is the same when the call is made again after a crash. */
  readonly idempotencyKey: string;
  /** Aborts when the call times out, or its run ends without it. */
  readonly signal: AbortSignal;
}

export type ToolFunction<Input = Args> = (args: Input, call: Call) => unknown;

export interface Tool<Input = Args> {
  /** For the model. */
  description?: string | undefined;
  /** Without one, the tool takes any object. */
  inputSchema?: StandardSchema<Input> | JsonSchema | undefined;
  /** Only shown to the model. */
  outputSchema?: StandardSchema | JsonSchema | undefined;
  /** In place of the limit `toolSeconds`. */
  timeoutSeconds?: number | undefined;
  execute: ToolFunction<Input>;
}

/** By dotted name, such as `"stripe.refund"`; or a list of functions, which go by their own names. */
export type Tools = Readonly<Record<string, Tool | ToolFunction>> | readonly ToolFunction[];

/** Every limit is always on, and one that is left out has its default. An MB is 2 ** 20 bytes. */
export interface Limits {
  /** A run's computing, without the time that tools take. */
  cpuSeconds?: number;
  /** A run, from start to end. */
  wallSeconds?: number;
  /** One call. */
  toolSeconds?: number;
  /** The script's memory. */
  memoryMb?: number;
  /** A run's stdout and stderr together. */
  outputMb?: number;
  /** Calls in a run, denied ones included. */
  calls?: number;
  /** Calls in flight at once. The rest queue. */
  concurrentCalls?: number;
  /** One argument object, tool result or script value, as JSON. */
  valueMb?: number;
  /** The nesting of such a value. */
  valueDepth?: number;
  /** A script's text. */
  scriptMb?: number;
  /** `String(result)`. */
  resultChars?: number;
  /** All the files in the sandbox. */
  filesMb?: number;
  /** The files, folders and links in the sandbox. */
  fileCount?: number;
  /** The journal. Past it, earlier runs are folded into a snapshot. */
  historyMb?: number;
}

/** A folder of the host. The writes to an overlay stay in the sandbox. */
export interface Mount {
  path: string;
  mode?: 'ro' | 'rw' | 'overlay';
}

interface Rulings {
  /** It does not happen, and the script is told `reason`. Nothing undoes this. */
  deny(reason?: string): void;
  /** It does not happen, and the script gets `value`. For a request, that is a `Response` or only its body. */
  answer(value?: unknown): void;
}

export interface CallEffect extends Rulings {
  readonly kind: 'call';
  readonly tool: string;
  args: Args;
}

export interface FetchEffect extends Rulings {
  readonly kind: 'fetch';
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Uint8Array | string | null;
}

/** Something that the policy allows and that has not happened yet. Leave it alone, set its fields, deny it or answer it. */
export type Effect = CallEffect | FetchEffect;

/** A call that waits for the application. A request has the `tool` `"@fetch"`. */
export interface Pending {
  id: string;
  tool: string;
  args: Args;
  rule: string | null;
  /** It was in flight at a crash. */
  inDoubt: boolean;
}

/** The application's own home for a sandbox's state. Only one sandbox may use it at a time. */
export interface Store {
  /** All that was appended so far. */
  read(): Uint8Array | null | undefined | Promise<Uint8Array | null | undefined>;
  /** Returns, or resolves, once the data is safe. */
  append(data: Uint8Array): unknown;
  /** Replaces the whole content, all or nothing. Without it the store only ever grows. */
  replace?(data: Uint8Array): unknown;
}

/** Give `path`, `write` or both. */
export interface Audit {
  /** A file to append to. Node only. */
  path?: string;
  /** Takes each line, with its newline. It may be async. With `path`, it gets a copy. */
  write?: (line: string) => unknown;
  /** The names of fields to hide. */
  redact?: readonly string[];
  /** The hash that the chain goes on from. */
  after?: string;
}

type MaybePromise<T> = T | Promise<T>;

export interface SandboxOptions {
  tools?: Tools | undefined;
  /** The rules. Without them, whatever was handed in is allowed. An empty policy allows nothing. */
  policy?: string | undefined;
  /** Values for the policy's `$names`. Tools get them as `call.context`. */
  context?: Readonly<Record<string, unknown>> | undefined;
  /** A signed policy, from `tokens`. With a policy too, both must allow. */
  token?: string | undefined;
  /** The public keys of those who may issue the token. */
  trustedKeys?: readonly string[] | undefined;
  /** Who this application is, for a token that names its audience. */
  audience?: string | undefined;
  /** The ids of revoked tokens. */
  revoked?: readonly string[] | undefined;
  /** Tools that the policy may name though they are absent here. */
  knownTools?: readonly string[] | undefined;
  /** Text or bytes by path, there from the start. A relative path starts from /workspace. */
  files?: Readonly<Record<string, string | Uint8Array>> | undefined;
  /** Host folders, by where scripts see them. A plain path is read-only. Node only. */
  mounts?: Readonly<Record<string, string | Mount>> | undefined;
  /** The environment variables that scripts see. */
  env?: Readonly<Record<string, string>> | undefined;
  /** An IANA name; `"UTC"` by default. */
  timezone?: string | undefined;
  limits?: Limits | undefined;
  /** Headers by URL pattern, which requests carry and scripts never see. */
  secretHeaders?: Readonly<Record<string, Readonly<Record<string, string>>>> | undefined;
  /** Given each call and request that the policy allows, before it happens. Returning false or throwing denies it. */
  onEffect?: ((effect: Effect) => MaybePromise<boolean | void>) | undefined;
  /** Given each call that an `ask` rule holds back. True approves; false or a reason rejects; nothing leaves it pending. */
  onAsk?: ((call: Pending) => MaybePromise<boolean | string | null | void>) | undefined;
  /** Where every script and effect is written before it happens: a path in Node, or an `Audit`. */
  audit?: string | Audit | undefined;
  /** Where the sandbox is written as it works, and comes back from after a crash: a path in Node, or a `Store`. */
  state?: string | Store | undefined;
  /** 16 or more random bytes, to encrypt and authenticate saves and the state. */
  key?: Uint8Array | string | undefined;
  /** False loads only files, log and budgets. It is the way on when a replay diverges. */
  variables?: boolean | undefined;
}

export interface ResumeOptions {
  /** Given each piece of text as it is printed. If it throws, the run stops and rejects. */
  onOutput?: ((text: string, stream: 'stdout' | 'stderr') => unknown) | undefined;
  /** Stops the run, which then rejects with the signal's reason. The sandbox stays usable. */
  signal?: AbortSignal | undefined;
}

export interface RunOptions extends ResumeOptions {
  /** `"js"`, the default, takes TypeScript too. */
  lang?: 'js' | 'sh' | undefined;
  stdin?: string | Uint8Array | undefined;
  /** @internal For the shared cases: runs the code as node or bash runs a file of this name. */
  filename?: string | undefined;
}

export interface ReplayOptions {
  /** The one that it was saved with. */
  key?: Uint8Array | string | undefined;
  /** Stop after this entry of the journal. The log has each entry's number as `entry`. */
  until?: number | undefined;
  /** Raise these if the save is larger than the defaults allow. */
  limits?: Limits | undefined;
}

export type Status = 'ok' | 'error' | 'limit' | 'paused';

interface Logged {
  /** In milliseconds since 1970, as the other times are. */
  time: number;
  /** Its number in the journal. Only in `log()`. */
  entry?: number;
  /** False once it has been folded into a snapshot. */
  replayable?: false;
}

interface Decided extends Logged {
  id: number;
  /** `"ask"` until it is approved. */
  verdict: 'allow' | 'deny' | 'invalid' | 'ask';
  rule: string | null;
  outcome: 'ok' | 'error' | 'timeout' | 'abandoned' | 'late' | null;
  error: string | null;
  endTime?: number;
  ruling?: string;
  rulingTime?: number;
  by?: string | null;
  intercepted?: 'denied' | 'changed' | 'answered';
  /** What the script asked for, if `onEffect` changed it. */
  original?: Args;
  clipped?: true;
}

export interface CallRecord extends Decided {
  kind: 'call';
  tool: string;
  args: Args;
}

/** Each redirect that is followed is another one. */
export interface FetchRecord extends Decided {
  kind: 'fetch';
  method: string;
  url: string;
  headers: Record<string, string> | null;
  body: string | Uint8Array | null;
  status: number | null;
}

export interface ScriptRecord extends Logged {
  kind: 'script';
  lang: 'js' | 'sh';
  code: string;
  status: Status | null;
  error: string | null;
  endTime?: number;
}

export interface FileRecord extends Logged {
  kind: 'file';
  op: 'read' | 'write' | 'list' | 'stat' | 'mkdir' | 'remove' | 'rename' | 'link' | 'chmod' | 'touch';
  path: string;
  to?: string;
  verdict: 'allow' | 'deny';
  rule: string | null;
  outcome: 'ok' | 'error' | null;
  error: string | null;
  /** A write was opened for reading too. */
  reads?: true;
}

/** Stands for the oldest entries, which the limit on history has dropped. */
export interface Gap {
  kind: 'gap';
  dropped: number;
}

export type LogEntry = CallRecord | FetchRecord | FileRecord | ScriptRecord | Gap;

/** One way in which an overlay differs from its host folder. */
export interface Change {
  path: string;
  change: 'added' | 'modified' | 'removed';
  type: 'file' | 'folder' | 'other';
}
