// Tools: their declarations for the core, and the functions that make their calls.
import * as check from './checks.js';
import { HutchError } from './errors.js';
import type { Settings } from './protocol.js';
import type { Args, Call, JsonSchema, StandardSchema, Tool, ToolFunction, Tools } from './types.js';
import { decode, encode, pathText } from './values.js';

/** Returns its argument. It lets TypeScript work out the type of `args` from the schema. */
export function tool<Input>(definition: Tool<Input> & { inputSchema: StandardSchema<Input> }): Tool<Input>;
export function tool<Input = Args>(definition: Tool<Input>): Tool<Input>;
export function tool(definition: Tool): Tool {
  return definition;
}

/** @internal Takes the arguments as JSON. */
export type Handler = (args: string, call: Call) => unknown;

type Side = 'input' | 'output';
type Standard = StandardSchema['~standard'] & { jsonSchema?: Record<Side, (options: object) => object> };

interface Validation {
  value?: unknown;
  issues?: { message: string; path?: (PropertyKey | { key: PropertyKey })[] }[];
}

function standardOf(schema: unknown): Standard | undefined {
  return (schema as Partial<StandardSchema> | null | undefined)?.['~standard'];
}

/** Standard schemas cannot change, and converting one costs more than making a sandbox. */
const converted = { input: new WeakMap<object, string>(), output: new WeakMap<object, string>() };

function schemaText(schema: StandardSchema | JsonSchema | undefined, side: Side, name: string): string | undefined {
  if (schema === undefined) return undefined;
  const what = `the ${side}Schema of ${name}`;
  const standard = standardOf(schema);
  if (!standard) {
    const isWrapped = check.entries(schema, what).some(([key]) => key === 'jsonSchema');
    if (isWrapped) throw new HutchError(`${what} wraps a JSON Schema; give its \`jsonSchema\` itself`);
    return encode(schema, what);
  }
  if (!standard.jsonSchema) {
    throw new HutchError(`${what} cannot give its JSON Schema, which the policy and the model need; use zod 4.2 or later, another Standard JSON Schema, or plain JSON Schema`);
  }
  let text = converted[side].get(schema);
  try {
    // To zod, a BigInt or a Date has no JSON Schema. Its own validation still checks them.
    text ??= encode(standard.jsonSchema[side]({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } }), what);
  } catch (cause) {
    throw new HutchError(`${what} has no JSON Schema: ${check.describeError(cause)}`, { cause });
  }
  converted[side].set(schema, text);
  return text;
}

/** The path to where validation changed a value, or null if it changed only how the value is held. */
function firstChange(before: unknown, after: unknown): PropertyKey[] | null {
  if (before === after) return null;
  if (after instanceof Date && typeof before === 'string') return Date.parse(before) === after.getTime() ? null : [];
  if (after instanceof URL) return before === after.href ? null : [];
  if (typeof after === 'bigint') return Number.isInteger(before) && BigInt(before as number) === after ? null : [];
  if (Array.isArray(before) ? !Array.isArray(after) : before?.constructor !== Object || check.classOf(after) !== 'Object') {
    return typeof before === 'object' && encode(before, 'args') === encode(after, 'args') ? null : [];
  }
  const [old, fresh] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of new Set([...Object.keys(old), ...Object.keys(fresh)])) {
    const rest = firstChange(old[key], fresh[key]);
    if (rest) return [Array.isArray(old) ? Number(key) : key, ...rest];
  }
  return null;
}

/** The core enforces only a part of a schema. The rest is enforced here, and may not alter what the policy saw. */
function validating(standard: Standard, execute: ToolFunction): Handler {
  return async (args, call) => {
    const { issues, value } = (await standard.validate(decode(args))) as Validation;
    if (issues) {
      const place = (path: NonNullable<(typeof issues)[0]['path']>) => pathText('args', path.map((step) => (typeof step === 'object' ? step.key : step)));
      throw new TypeError(issues.map(({ path = [], message }) => `${place(path)}: ${message}`).join('; '));
    }
    const changed = firstChange(decode(args), value);
    if (changed) {
      throw new TypeError(`the tool's schema would change ${pathText('args', changed)} after the policy has checked it, so the call was not made`);
    }
    return execute(value, call);
  };
}

function named(tools: Tools): [string, unknown][] {
  if (!Array.isArray(tools)) return check.entries(tools, 'tools');
  return (tools as unknown[]).map((each) => {
    if (typeof each === 'function' && each.name) return [each.name, each];
    throw new HutchError('a list of tools holds only named functions; give others in an object, under their names');
  });
}

/** Other members are the application's own. These are what other libraries call a restriction. */
function refuseUnheededChecks(definition: Tool & { needsApproval?: unknown }, name: string): void {
  const misnamed = Object.keys(definition).find((key) => /^((input_?)?schema|parameters)$/i.test(key) && key !== 'inputSchema');
  if (misnamed && !definition.inputSchema) throw new HutchError(`the tool ${name} has "${misnamed}"; call it "inputSchema"`);
  if (definition.needsApproval) throw new HutchError(`the tool ${name} has "needsApproval", which hutch does not heed; write \`ask call ${name}\` in the policy`);
}

/** @internal */
export function declareTools(tools: Tools): { declared: NonNullable<Settings['tools']>; handlers: Handler[] } {
  const handlers: Handler[] = [];
  const declared = named(tools).map(([name, given]) => {
    const definition = (typeof given === 'function' ? { execute: given } : given) as Tool | undefined;
    if (typeof definition?.execute !== 'function') check.refuse(`the tool ${name}`, 'a function, or an object with execute()', given);
    refuseUnheededChecks(definition, name);
    const execute: ToolFunction = (args, call) => definition.execute(args, call);
    const standard = standardOf(definition.inputSchema);
    handlers.push(standard ? validating(standard, execute) : (args, call) => execute(decode(args), call));
    return {
      name: check.word(name, "a tool's name"),
      description: check.optional(check.word, definition.description, `the description of ${name}`),
      input: schemaText(definition.inputSchema, 'input', name),
      output: schemaText(definition.outputSchema, 'output', name),
      timeout: check.figure(definition.timeoutSeconds, 1000, `the timeoutSeconds of ${name}`),
    };
  });
  return { declared, handlers };
}
