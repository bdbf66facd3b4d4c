import type { FlexibleSchema, ModelMessage, ToolSet } from 'ai';
import type { SandboxOptions, Status, ToolFunction } from '../types.js';

/** By the names that scripts call them: the SDK's own tools, or plain functions. */
export type CodeTools = Readonly<Record<string, ToolSet[string] | ToolFunction>>;

/** What the SDK gives a tool beside its input. */
export interface Run<Context> {
  readonly toolCallId: string;
  readonly messages: ModelMessage[];
  readonly abortSignal?: AbortSignal | undefined;
  /** This tool's entry in `toolsContext`. */
  readonly context: Context;
}

type PerRun<T, Context> = T | ((run: Run<Context>) => T | Promise<T>);

/** Where sandboxes rest between scripts. A `Map` will do. */
export interface ConversationStore {
  get(key: string): Uint8Array | null | undefined | Promise<Uint8Array | null | undefined>;
  set(key: string, data: Uint8Array): unknown;
}

type Varying = Exclude<keyof SandboxOptions, 'tools' | 'state' | 'variables' | 'onEffect' | 'onAsk'>;

/** Those of a sandbox, most of which may be functions of the run, and a few more. */
export type CodeToolOptions<Context = never> = Pick<SandboxOptions, 'onEffect' | 'onAsk'> & {
  [Key in Varying]?: PerRun<NonNullable<SandboxOptions[Key]>, Context> | undefined;
} & {
  /** Whose run it is. Two tenants never share a sandbox. Required if an option of the sandbox is a function. */
  tenant?: PerRun<string | number, Context> | undefined;
  /** The application's id for the conversation. Without it, the sandbox is the one that the messages name. */
  conversation?: PerRun<string | number, Context> | undefined;
  /** The schema of this tool's entry in `toolsContext`. */
  contextSchema?: FlexibleSchema<Context> | undefined;
  /** In place of the tool's own memory. */
  store?: ConversationStore | undefined;
  /** How long the tool's own memory keeps a sandbox that is not used: an hour by default, and at least a week while it is paused. */
  idleSeconds?: number | undefined;
  /** Tells apart two such tools in one conversation or store. `"run_code"` by default. */
  name?: string | undefined;
};

/** A call that waits for approval. A request has the `tool` `"@fetch"`. */
export interface Ask {
  id: string;
  tool: string;
  /** As JSON. */
  args: string;
}

/** What the model sends: a script, or the waiting calls that it wants a person to approve. */
export interface CodeInput {
  code?: string;
  lang?: 'js' | 'sh';
  ask?: Ask[];
}

export interface CodeOutput {
  status: Status;
  /** All that the model is shown. */
  text: string;
  pending: Ask[];
  /** Names the conversation's sandbox. Keep it with the messages. */
  hutch: { name: string; id: string };
}
