/// <reference lib="esnext.disposable" preserve="true" />
import { host } from '#host';
import * as check from './checks.js';
import { Driver } from './driver.js';
import { settlement } from './effects.js';
import { HutchError } from './errors.js';
import { Family, Line } from './family.js';
import { Files } from './files.js';
import type { Opening, Origin } from './protocol.js';
import { Result } from './result.js';
import { auditOf, figuresOf, setupOf, type Setup } from './settings.js';
import type { LogEntry, Pending, ReplayOptions, ResumeOptions, RunOptions, SandboxOptions, Store } from './types.js';
import { decodeRecords } from './values.js';

/** In the order of HUTCH_LANG_ in hutch.h. */
const LANGUAGES = ['js', 'sh'];

const FOLDED = "this sandbox's earlier runs are folded into a snapshot (see the limit historyMb), so they cannot be replayed";

function checkResumeOptions(options: ResumeOptions, others: string[]): void {
  check.knownKeys(options, ['onOutput', 'signal', ...others], 'the options of a run');
  check.callable(options.onOutput, 'onOutput');
  if (options.signal !== undefined && typeof options.signal?.throwIfAborted !== 'function') check.refuse('signal', 'an AbortSignal', options.signal);
}

function checkStore(store: Store): Store {
  return typeof store?.read === 'function' && typeof store.append === 'function' ? store : check.refuse('state', 'a path, or have read() and append(data)', store);
}

let adopt: (line: Line, setup: Setup) => Sandbox;

/** A place where scripts compute freely, and reach the world only through the tools that the policy allows. */
export class Sandbox {
  /** Reads, writes, lists and removes the files that scripts see. */
  readonly files: Files;
  readonly #line: Line;
  readonly #setup: Setup;
  readonly #driver: Driver;

  static {
    adopt = (line, setup) => new Sandbox(line, setup);
  }

  private constructor(line: Line, setup: Setup) {
    if (!(line instanceof Line)) throw new HutchError('make a sandbox with `await Sandbox.create({...})`');
    this.#line = line;
    this.#setup = setup;
    this.#driver = new Driver(line, setup);
    this.files = new Files(line);
  }

  static async create(options: SandboxOptions = {}): Promise<Sandbox> {
    check.noMore(arguments.length, 1, 'Sandbox.create(options)');
    return Sandbox.#open(options);
  }

  /** Brings a save back. Tools, policy and limits come from `options`, never from the data. */
  static async load(data: Uint8Array, options: SandboxOptions = {}): Promise<Sandbox> {
    check.noMore(arguments.length, 2, 'Sandbox.load(data, options)');
    return Sandbox.#open(options, check.bytes(data, 'a save'));
  }

  static async #open(options: SandboxOptions, saved?: Uint8Array): Promise<Sandbox> {
    const setup = setupOf(options);
    const { audit, state, files = {} } = options;
    const origin: Origin = { withoutVariables: options.variables === false, audit: audit === undefined ? undefined : auditOf(audit) };
    const opening: Opening = { settings: setup.settings, origin, key: setup.key, saved };
    opening.files = check.entries(files, 'files').map(([path, data]) => [check.word(path, 'a path'), check.content(data, `the content of ${path}`)]);
    const family = new Family();
    family.writeAudit = typeof audit === 'object' ? audit.write?.bind(audit) : undefined;
    family.hasAuditFile = origin.audit?.path !== undefined;
    const file = typeof state === 'string' ? await host.openState(check.word(state, 'the path of the state')) : undefined;
    try {
      if (state !== undefined) {
        const store = (family.store = file ?? checkStore(state as Store));
        origin.store = { canReplace: typeof store.replace === 'function' };
        opening.stored = check.bytes((await store.read()) ?? new Uint8Array(), 'what a store reads');
      }
      return new Sandbox(new Line(family, await family.request('open', [opening]), file && (() => file.close())), setup);
    } catch (problem) {
      await file?.close();
      throw problem;
    }
  }

  /** Runs a script to its end. What the script does wrong is in the result, and rejects nothing. Runs that overlap queue. */
  async run(code: string, options: RunOptions = {}): Promise<Result> {
    check.noMore(arguments.length, 2, 'run(code, options)');
    if (typeof code !== 'string') check.refuse('code', 'a string', code);
    if (typeof options === 'string') throw new HutchError(`give the language as an option: run(code, {lang: "${options as string}"})`);
    checkResumeOptions(options, options?.filename === undefined ? ['lang', 'stdin'] : ['lang', 'stdin', 'filename']);
    const lang = LANGUAGES.indexOf(options.lang ?? 'js');
    if (lang < 0) throw new HutchError(`lang must be "js" or "sh", not "${options.lang}"`);
    const script = {
      // Half of a surrogate pair can only be meant inside a string literal, where its escape means the same.
      code: code.isWellFormed() ? code : code.replace(/\p{Cs}/gu, (half) => `\\u${half.charCodeAt(0).toString(16)}`),
      lang,
      stdin: check.optional(check.content, options.stdin, 'stdin'),
      filename: check.optional(check.word, options.filename, 'filename'),
    };
    return this.#driver.run(script, options);
  }

  /** What to tell the model: how to write a script, the typed tools, the rules, the limits and the files. */
  describe(): Promise<string> {
    return this.#line.ask('text', 'describe');
  }

  /** Every script and every call so far, denied ones included. */
  async log(): Promise<LogEntry[]> {
    return decodeRecords(await this.#line.ask('text', 'log'));
  }

  /** The calls that the paused run waits for. */
  async pending(): Promise<Pending[]> {
    return decodeRecords(await this.#line.ask('text', 'pending'));
  }

  /** Lets a pending call be made, if the policy still allows it when the run is resumed. */
  async approve(id: string, by?: string): Promise<void> {
    check.noMore(arguments.length, 2, 'approve(id, by)');
    return this.#line.ask('approve', check.word(id, "a pending call's id"), check.optional(check.word, by, 'by'));
  }

  /** Makes a pending call fail in the script, with this reason. */
  async reject(id: string, reason?: string, by?: string): Promise<void> {
    return this.#line.ask('reject', check.word(id, "a pending call's id"), check.optional(check.word, reason, 'reason'), check.optional(check.word, by, 'by'));
  }

  /** Gives a pending call this result, without making it. For a request, it is a `Response`. */
  async settle(id: string, value: unknown): Promise<void> {
    return this.#line.ask('settle', check.word(id, "a pending call's id"), await settlement(value));
  }

  /** Lets the paused run go on. The result has the whole run's output. */
  async resume(options: ResumeOptions = {}): Promise<Result> {
    checkResumeOptions(options, []);
    return this.#driver.run(undefined, options);
  }

  /** Ends the paused run. Its pending calls are not made. */
  async cancel(): Promise<Result> {
    check.noMore(arguments.length, 0, 'cancel(), which ends the whole run');
    return this.#driver.run(undefined, {}, true);
  }

  /** Variables, files, budgets, the log and any paused run. `key` defaults to the sandbox's own. */
  async save(options: { key?: Uint8Array | string | undefined } = {}): Promise<Uint8Array> {
    check.knownKeys(options, ['key'], 'the options of save()');
    const { data, isFolded } = await this.#line.ask('save', check.optional(check.content, options.key, 'key'));
    if (isFolded) console.warn(`hutch: ${FOLDED}, and their variables will not cross a release`);
    return data;
  }

  /** A copy that shares nothing with this sandbox but its budgets. */
  async fork(): Promise<Sandbox> {
    check.noMore(arguments.length, 0, 'fork(); for other rules, use child(policy)');
    return this.#relative(this.#setup, { forkOf: this.#line.box });
  }

  /**
   * A new sandbox for a sub-agent, with this one's tools, mounts and environment. An effect must pass both sandboxes'
   * rules, and draws on this one's budgets. A policy with no `allow` only restricts.
   */
  async child(policy: string): Promise<Sandbox> {
    check.noMore(arguments.length, 1, 'child(policy)');
    // The parent's token comes with its other rules.
    const credentials = { token: undefined, trustedKeys: undefined, audience: undefined, revoked: undefined };
    const settings = { ...this.#setup.settings, ...credentials, policy: check.text(policy, 'policy') };
    return this.#relative({ ...this.#setup, settings }, { parent: this.#line.box });
  }

  async #relative(setup: Setup, origin: Origin): Promise<Sandbox> {
    const box = await this.#line.request('open', [{ settings: setup.settings, origin, key: setup.key }]);
    return new Sandbox(new Line(this.#line.family, box), setup);
  }

  /** Releases the sandbox, and stops any run in progress. Results stay readable. */
  close(): Promise<void> {
    return this.#driver.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** One result for each run. `sandbox` is the sandbox as it was afterwards, without its tools. */
export type Replay = Result[] & { readonly sandbox: Sandbox };

/** Runs the scripts of a save or a state again, with no effect, and gives the results that they gave. */
export async function replay(data: Uint8Array, options: ReplayOptions = {}): Promise<Replay> {
  check.knownKeys(options, ['key', 'until', 'limits'], 'the options of replay()');
  const family = new Family();
  const { box, results, isFolded } = await family.request('replay', [
    check.bytes(data, 'a save'),
    check.optional(check.content, options.key, 'key'),
    figuresOf(options.limits ?? {}),
    check.figure(options.until, 1, 'until'),
  ]);
  if (isFolded) console.warn(`hutch: ${FOLDED}`);
  const sandbox = adopt(new Line(family, box), setupOf({ policy: '' }));
  return Object.defineProperty(results.map((raw) => new Result(raw)), 'sandbox', { value: sandbox }) as Replay;
}
