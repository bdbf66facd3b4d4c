// `hutch/ai`: a tool that runs code, for Vercel's AI SDK. docs/ai-sdk.md is the manual.
//
// Between scripts a sandbox is a save, loaded each time under the options that the current run gives.
import type { FlexibleSchema, Tool as SdkTool } from 'ai';
import { asksOf, isApproved, rejectionsIn, sameAsk } from './ai/approvals.js';
import { Conversations, markOf, markedIn, stepOf, type Kept } from './ai/conversations.js';
import { inputSchema } from './ai/input.js';
import { Toolkit } from './ai/toolkit.js';
import type { Ask, CodeInput, CodeOutput, CodeToolOptions, CodeTools, Run } from './ai/types.js';
import { describeError, isPlain, noMore, refuse } from './checks.js';
import { HutchError, Sandbox, type Result, type SandboxOptions } from './index.js';

export type * from './ai/types.js';

const CALLBACKS = ['onEffect', 'onAsk'];
const RULES = ['policy', 'context', 'token', 'trustedKeys', 'audience', 'revoked'];

const UNSHOWN_RULES = 'More rules apply than are shown here. A denial names its rule.\n';
const LOST = 'note: This is a new sandbox. The variables and files of earlier scripts are gone, so make again what you need.\n';
const VARIABLES_LOST = 'note: The variables of earlier scripts are gone, so make again what you need. Their files are kept.\n';
const GIVEN_UP = 'note: The script that was waiting has been stopped. The calls that it waited for were not made, and its others are not undone.\n';
const BUSY = 'error: This script was not run, as another of this turn is waiting for approval. Send it again once that one has ended.';
const NOT_WAITING = 'error: No script is waiting. If one was, it may have made some or all of its calls: check before you repeat any.';
const NOT_APPROVED = 'error: Nobody approved these calls, so they were not made. This application does not put `ask` to a person.';

type Answer = Omit<CodeOutput, 'hutch'>;
type Options = Record<string, unknown>;

const refusal = (text: string): Answer => ({ status: 'error', text, pending: [] });

const howToAsk = (ask: Ask[]) =>
  `To put the waiting calls to a person, call this tool with exactly:\n${JSON.stringify({ ask })}\n` +
  'If they refuse, send {"ask":[]} for the script to go on with those calls failing, or new code to stop it.';

/** One tool that runs scripts, which call `tools`. */
export async function codeTool<Context extends Record<string, unknown> = never>(
  tools: CodeTools,
  options: CodeToolOptions<Context> = {},
): Promise<SdkTool<CodeInput, CodeOutput, Context>> {
  noMore(arguments.length, 2, 'codeTool(tools, options)');
  // Only its own members are read, and a policy that went unread would allow everything.
  if (!isPlain(options)) refuse('the options of codeTool()', 'a plain object', options);
  const { name = 'run_code', tenant, conversation, contextSchema, store, idleSeconds, ...given } = options;
  const misplaced = ['tools', 'state', 'variables'].find((key) => key in given);
  if (misplaced) throw new HutchError(`${misplaced} is not an option of codeTool(); tools are its first argument, and sandboxes are kept in \`store\``);
  const settings = new Settings(await Toolkit.of(tools), given);
  if (settings.varying.length && tenant === undefined) {
    throw new HutchError(
      `${settings.varying[0]} depends on the run, so say whose run it is, as in tenant: ({context}) => context.userId; ` +
        'otherwise two tenants with one conversation id would share a sandbox',
    );
  }
  const conversations = new Conversations(store, idleSeconds);

  async function execute(input: CodeInput, run: Run<Context>): Promise<CodeOutput> {
    const marked = markedIn(run.messages, name);
    const id = marked ?? stepOf(run.messages);
    const owner = [name, tenant === undefined ? null : await identity('tenant', tenant, run)];
    const key = [...owner, ...(conversation === undefined ? [null, id] : [await identity('conversation', conversation, run)])];
    const sandbox = await settings.forRun(run);
    const answer = await conversations.use(key, (kept, keep) => new Turn(run, sandbox, kept, marked !== undefined).take(input, keep));
    return { ...answer, hutch: { name, id } };
  }

  const made: SdkTool<CodeInput, CodeOutput> = {
    description: await settings.describe(),
    inputSchema: inputSchema(settings.mayAsk),
    ...(contextSchema && { contextSchema: contextSchema as FlexibleSchema }),
    needsApproval: ({ ask }: CodeInput) => Boolean(ask?.length),
    execute,
    toModelOutput: ({ output }) => ({
      type: output.status === 'ok' || output.status === 'paused' ? 'text' : 'error-text',
      value: output.text || '(no output)',
      providerOptions: markOf(output),
    }),
  };
  return made;
}

async function identity<Context>(what: string, given: CodeToolOptions<Context>['tenant'], run: Run<Context>): Promise<string | number> {
  const value: unknown = typeof given === 'function' ? await given(run) : given;
  if ((typeof value === 'string' && value) || Number.isSafeInteger(value)) return value as string | number;
  throw new HutchError(`the ${what} must be a string that is not empty, or an integer; not ${value === '' ? '""' : String(value)}`);
}

/** The options of the sandbox, some of which may be functions of the run. */
class Settings {
  readonly varying: string[];

  constructor(
    private readonly toolkit: Toolkit,
    private readonly given: Options,
  ) {
    this.varying = Object.keys(given).filter((key) => typeof given[key] === 'function' && !CALLBACKS.includes(key));
  }

  /** It decides only whether the model is shown `ask` before it needs it. */
  get mayAsk(): boolean {
    const { policy = '', token } = this.given;
    return this.toolkit.held.length > 0 || token !== undefined || typeof policy !== 'string' || /\bask\b/.test(policy);
  }

  async forRun(run: Run<unknown>): Promise<SandboxOptions> {
    const options = { ...this.given };
    for (const key of this.varying) {
      options[key] = await (options[key] as (run: unknown) => unknown)(run);
      // To have none would allow everything.
      if ((key === 'policy' || key === 'token') && typeof options[key] !== 'string') throw new HutchError(`the function given as ${key} must return a string`);
    }
    return { ...options, tools: this.toolkit.bind(run), policy: this.toolkit.policyWithAsks(options) };
  }

  /** Leaves out whatever depends on the run. */
  async describe(): Promise<string> {
    const hidesRules = this.varying.some((key) => RULES.includes(key));
    const hidden = ['audit', ...this.varying, ...(hidesRules ? RULES : [])];
    const options = Object.fromEntries(Object.entries(this.given).map(([key, value]) => [key, hidden.includes(key) ? undefined : value]));
    const box = await Sandbox.create({ ...options, tools: this.toolkit.bind(), policy: hidesRules ? undefined : this.toolkit.policyWithAsks(options) });
    try {
      return (await box.describe()) + (hidesRules ? UNSHOWN_RULES : '');
    } finally {
      await box.close();
    }
  }
}

/** One call of the tool: a sandbox from being loaded to being saved again. */
class Turn {
  private note = '';

  constructor(
    private readonly run: Run<unknown>,
    private readonly options: SandboxOptions,
    private readonly kept: Kept | undefined,
    private readonly hasHistory: boolean,
  ) {}

  async take(input: CodeInput, keep: (kept: Kept) => Promise<void>): Promise<Answer> {
    const step = stepOf(this.run.messages);
    if (input.ask?.length && !isApproved(this.run, input.ask)) return refusal(NOT_APPROVED);
    // The model has not seen that pause yet.
    if (!input.ask && this.kept?.pausedIn === step) return refusal(BUSY);
    const box = await this.open();
    try {
      const answer = await (input.ask ? this.resume(box, input.ask) : this.start(box, input));
      return { ...answer, text: this.note + answer.text };
    } finally {
      try {
        await keep({ saved: await box.save(), pausedIn: (await box.pending()).length ? step : undefined });
      } finally {
        await box.close();
      }
    }
  }

  private async open(): Promise<Sandbox> {
    if (!this.kept) {
      if (this.hasHistory) this.note = LOST;
      return Sandbox.create(this.options);
    }
    const options = { ...this.options, files: undefined }; // they are for a new sandbox, and scripts may have changed them
    try {
      return await Sandbox.load(this.kept.saved, options);
    } catch (problem) {
      if (!(problem instanceof HutchError)) throw problem;
      // Another release may fail to rebuild the variables. Any other problem is thrown again.
      this.note = VARIABLES_LOST;
      return Sandbox.load(this.kept.saved, { ...options, variables: false });
    }
  }

  private async start(box: Sandbox, { code = '', lang }: CodeInput): Promise<Answer> {
    if ((await box.pending()).length) {
      await box.cancel();
      this.note += GIVEN_UP;
    }
    return this.conclude(box.run(code, { lang, signal: this.run.abortSignal }));
  }

  private async resume(box: Sandbox, approved: Ask[]): Promise<Answer> {
    const waiting = asksOf(await box.pending());
    if (!waiting.length) return refusal(NOT_WAITING);
    if (!approved.every((ask) => waiting.some((call) => sameAsk(call, ask)))) {
      const text = `error: Those are not exactly the calls that the script waits for, so none was made.\n${howToAsk(waiting)}`;
      return { status: 'paused', text, pending: waiting };
    }
    const rejections = rejectionsIn(this.run.messages);
    for (const { id } of waiting) {
      if (approved.some((ask) => ask.id === id)) await box.approve(id);
      else if (rejections.has(id)) await box.reject(id, rejections.get(id));
      else if (!approved.length) await box.reject(id, 'you chose to go on without asking');
    }
    return this.conclude(box.resume({ signal: this.run.abortSignal }));
  }

  private async conclude(running: Promise<Result>): Promise<Answer> {
    try {
      const result = await running;
      const pending = asksOf(result.pending);
      return { status: result.status, text: pending.length ? `${result.toString()}\n${howToAsk(pending)}` : result.toString(), pending };
    } catch (problem) {
      // What is thrown carries no mark, and the next script would get a new sandbox, with new budgets.
      return refusal(`error: The script was stopped (${describeError(problem)}). It may have made some of its calls: check before you repeat any.`);
    }
  }
}
