// Tools: their declarations for the core, and the functions that make their calls.
import * as check from './checks.js';
import { HutchError } from './errors.js';
import type { Settings } from './protocol.js';
import { schemaText, validatorOf } from './schemas.js';
import type { Args, Call, StandardSchema, Tool, Tools } from './types.js';
import { decode } from './values.js';

/** Returns its argument. It lets TypeScript work out the type of `args` from the schema. */
export function tool<Input>(definition: Tool<Input> & { inputSchema: StandardSchema<Input> }): Tool<Input>;
export function tool<Input = Args>(definition: Tool<Input>): Tool<Input>;
export function tool(definition: Tool): Tool {
  return definition;
}

/** @internal Takes the arguments as JSON. */
export type Handler = (args: string, call: Call & { readonly isAbandoned: boolean }) => unknown;

function named(tools: Tools): [string, unknown][] {
  if (!Array.isArray(tools)) return check.entries(tools, 'tools');
  return (tools as unknown[]).map((each) => {
    if (typeof each === 'function' && each.name) return [each.name, each];
    throw new HutchError('a list of tools holds only named functions; give others in an object, under their names');
  });
}

/** Other members are the application's own, unless they look like one of these misspelt, or as another library spells it. */
const LOOKALIKES = { inputSchema: /^(in(put)?_?sc?h|schema$|param(eter)?s$)/i, outputSchema: /^out(put)?_?sc?h/i, timeoutSeconds: /^time_?out/i };
const ASKS_A_PERSON = /^(needs?|requires?)_?(approval|confirmation)$/i;

function refuseUnheededChecks(definition: Tool, name: string): void {
  for (const key of [...Object.keys(definition), 'needsApproval']) {
    if (Reflect.get(definition, key) && ASKS_A_PERSON.test(key)) throw new HutchError(`the tool ${name} has "${key}", which hutch does not heed; write \`ask call ${name}\` in the policy`);
    const [meant] = Object.entries(LOOKALIKES).find(([, pattern]) => pattern.test(key)) ?? [];
    if (meant && meant !== key && definition[meant as keyof Tool] === undefined) throw new HutchError(`the tool ${name} has "${key}"; call it "${meant}"`);
  }
}

/** @internal */
export function declareTools(tools: Tools): { declared: NonNullable<Settings['tools']>; handlers: Handler[] } {
  const handlers: Handler[] = [];
  const declared = named(tools).map(([name, given]) => {
    const definition = (typeof given === 'function' ? { execute: given } : given) as Tool | undefined;
    if (typeof definition?.execute !== 'function') check.refuse(`the tool ${name}`, 'a function or an object with execute() (a group\'s tools go by dotted names, as in "stripe.refund")', given);
    refuseUnheededChecks(definition, name);
    const input = schemaText(definition.inputSchema, 'input', name);
    const validate = validatorOf(definition.inputSchema, input);
    handlers.push((args, call) => {
      if (!validate) return definition.execute(decode(args), call);
      return validate(args).then((valid) => {
        if (call.isAbandoned) call.signal.throwIfAborted(); // a schema's checks can take long
        return definition.execute(valid, call);
      });
    });
    return {
      name: check.word(name, "a tool's name"),
      description: check.optional(check.word, definition.description, `the description of ${name}`),
      input,
      output: schemaText(definition.outputSchema, 'output', name),
      timeout: check.figure(definition.timeoutSeconds, 1000, `the timeoutSeconds of ${name}`),
    };
  });
  return { declared, handlers };
}
