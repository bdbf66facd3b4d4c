// Makes hutch's tools out of the SDK's.
import { asSchema, type FlexibleSchema, type Schema } from 'ai';
import { entries, refuse } from '../checks.js';
import { HutchError } from '../index.js';
import type { Call, StandardSchema, Tool, Tools } from '../types.js';
import type { CodeTools, Run } from './types.js';

const WHAT_NO_POLICY_ALLOWS = 'allow call *\nallow env *\nallow read /**\nallow write /**';

/** As much of the SDK's tools as scripts need. */
interface Given {
  description?: unknown;
  inputSchema?: FlexibleSchema;
  outputSchema?: FlexibleSchema;
  contextSchema?: FlexibleSchema;
  needsApproval?: unknown;
  execute(input: unknown, options: object): unknown;
}

type Binder = (run: Run<unknown> | undefined) => Tool;

function schemaOf(given: FlexibleSchema | undefined, what: string): Schema {
  try {
    return asSchema(given);
  } catch (cause) {
    throw new HutchError(`${what} is not one that the AI SDK takes; wrap a plain JSON Schema in its jsonSchema()`, { cause });
  }
}

/** In this form the sandbox runs the schema's own checks too, and refuses a call that they would change. */
async function standardOf(given: FlexibleSchema | undefined, what: string): Promise<StandardSchema> {
  const schema = schemaOf(given, what);
  const json = await schema.jsonSchema;
  // Made anew, it shows a default that changes.
  const input = () => {
    const fresh = asSchema(given).jsonSchema;
    return 'then' in fresh && typeof fresh.then === 'function' ? json : fresh;
  };
  const validate = async (value: unknown) => {
    const result = (await schema.validate?.(value)) ?? { success: true, value };
    return result.success ? { value: result.value } : { issues: (result.error as { issues?: unknown }).issues ?? [{ message: result.error.message }] };
  };
  const standard = { vendor: 'ai', validate, jsonSchema: { input } };
  return { '~standard': standard };
}

async function contextFor(schema: Schema | undefined, context: unknown): Promise<unknown> {
  const result = (await schema?.validate?.(context)) ?? { success: true, value: context };
  if (result.success) return result.value;
  throw new HutchError("the application's toolsContext does not fit this tool's contextSchema", { cause: result.error });
}

/** A tool that streams gives its result last. A tool of an MCP server gives a failure as a result, which in a script must throw. */
async function outcomeOf(returned: unknown): Promise<unknown> {
  let last: unknown;
  if (Symbol.asyncIterator in Object(returned)) for await (const each of returned as AsyncIterable<unknown>) last = each;
  else last = await returned;
  const { isError, content } = Object(last) as { isError?: unknown; content?: { text?: string }[] };
  if (isError === true && Array.isArray(content)) throw new Error(content.map((part) => part.text ?? '').join('\n'));
  return last;
}

async function adapt(name: string, given: Given): Promise<Binder> {
  if (typeof given?.execute !== 'function') refuse(`the tool ${name}`, 'a function or a tool with execute(); give any other straight to the model', given);
  const { description } = given;
  if (description !== undefined && typeof description !== 'string') refuse(`the description of ${name}`, 'a string, as the model is told it before any run', description);
  const inputSchema = await standardOf(given.inputSchema, `the inputSchema of ${name}`);
  const outputSchema = given.outputSchema && (await schemaOf(given.outputSchema, `the outputSchema of ${name}`).jsonSchema);
  const contextSchema = given.contextSchema && schemaOf(given.contextSchema, `the contextSchema of ${name}`);
  return (run) => ({
    ...given, // the sandbox refuses a restriction that it would not heed
    needsApproval: undefined,
    description,
    inputSchema,
    outputSchema,
    async execute(input: unknown, call: Call) {
      const context = await contextFor(contextSchema, run?.context);
      return outcomeOf(given.execute(input, { ...run, context, toolCallId: call.idempotencyKey, abortSignal: call.signal }));
    },
  });
}

export class Toolkit {
  private constructor(
    private readonly binders: [string, Binder][],
    /** The tools that the SDK might not call without approval. */
    readonly held: string[],
  ) {}

  static async of(tools: CodeTools): Promise<Toolkit> {
    const binders: [string, Binder][] = [];
    const held = [];
    for (const [name, given] of entries(tools, 'tools')) {
      binders.push([name, typeof given === 'function' ? () => ({ execute: given as Tool['execute'] }) : await adapt(name, given as Given)]);
      if ((given as Given).needsApproval) held.push(name);
    }
    return new Toolkit(binders, held);
  }

  /** Without a run, they can only be described. */
  bind(run?: Run<unknown>): Tools {
    return Object.fromEntries(this.binders.map(([name, binder]) => [name, binder(run)]));
  }

  policyWithAsks({ policy, token }: Record<string, unknown>): string | undefined {
    if (!this.held.length || (policy !== undefined && typeof policy !== 'string')) return policy as string | undefined;
    if (policy === undefined && token !== undefined) throw new HutchError(`${this.held[0]} needs approval, which takes a policy beside the token; give one`);
    return [policy ?? WHAT_NO_POLICY_ALLOWS, ...this.held.map((name) => `ask call ${name}`)].join('\n');
  }
}
