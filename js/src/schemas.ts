// A tool's schemas: their JSON for the core, and the checks of a Standard Schema that the core cannot make.
import * as check from './checks.js';
import { HutchError } from './errors.js';
import type { JsonSchema, StandardSchema } from './types.js';
import { decode, encode, pathText } from './values.js';

type Side = 'input' | 'output';
type Standard = StandardSchema['~standard'] & { jsonSchema?: Record<Side, (options: object) => object> };
type Path = PropertyKey[];
type Default = [key: string, value: unknown];

interface Validation {
  value?: unknown;
  issues?: { message: string; path?: (PropertyKey | { key: PropertyKey })[] }[];
}

function standardOf(schema: unknown): Standard | undefined {
  return (schema as Partial<StandardSchema> | null | undefined)?.['~standard'];
}

/** The path to the first member, at any depth, that suits. */
function find(value: unknown, suits: (member: unknown, key: string) => boolean, seen = new Set<unknown>()): Path | null {
  if ((!Array.isArray(value) && check.classOf(value) !== 'Object') || seen.has(value)) return null;
  seen.add(value);
  for (const [key, member] of Object.entries(value as object)) {
    const rest = suits(member, key) ? [] : find(member, suits, seen);
    if (rest) return [Array.isArray(value) ? Number(key) : key, ...rest];
  }
  return null;
}

/** The core ignores keywords that it does not know, so these mistakes would leave a tool unchecked. */
function plainText(schema: JsonSchema, what: string): string {
  if (check.entries(schema, what).some(([key]) => key === 'jsonSchema')) throw new HutchError(`${what} wraps a JSON Schema; give its \`jsonSchema\` itself`);
  const inner = find(schema, (member) => standardOf(member) !== undefined);
  if (inner) throw new HutchError(`${what} is a plain object with a library's schema at ${pathText('', inner)}; make it all one schema, as z.object({...}) does`);
  return encode(schema, what);
}

function convert({ jsonSchema }: Standard, side: Side, what: string): string {
  if (!jsonSchema) {
    throw new HutchError(`${what} cannot give its JSON Schema, which the policy and the model need; use zod 4.2 or later, another Standard JSON Schema, or plain JSON Schema`);
  }
  try {
    // To zod, a BigInt or a Date has no JSON Schema. Its own validation still checks them.
    return encode(jsonSchema[side]({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } }), what);
  } catch (cause) {
    throw new HutchError(`${what} has no JSON Schema: ${check.describeError(cause)}`, { cause });
  }
}

/** Converting a schema costs more than making a sandbox. */
const converted = { input: new WeakMap<object, string>(), output: new WeakMap<object, string>() };

export function schemaText(schema: StandardSchema | JsonSchema | undefined, side: Side, name: string): string | undefined {
  if (schema === undefined) return undefined;
  const what = `the ${side}Schema of ${name}`;
  const standard = standardOf(schema);
  if (!standard) return plainText(schema, what);
  if (!converted[side].has(schema)) converted[side].set(schema, convert(standard, side, what));
  return converted[side].get(schema);
}

/** The path to where validation changed a value, or null if it changed only how the value is held. */
function firstChange(before: unknown, after: unknown): Path | null {
  if (before === after) return null;
  if (after instanceof Date && typeof before === 'string') return Date.parse(before) === after.getTime() ? null : [];
  if (after instanceof URL) return before === after.href ? null : [];
  if (typeof after === 'bigint') return Number.isInteger(before) && BigInt(before as number) === after ? null : [];
  if (typeof before !== 'object') return [];
  const isRecord = before !== null && Object.getPrototypeOf(before) === Object.prototype && check.classOf(after) === 'Object';
  if (!isRecord && !(Array.isArray(before) && Array.isArray(after))) return encode(before, 'args') === encode(after, 'args') ? null : [];
  const [old, fresh] = [new Map(Object.entries(before)), after as Record<string, unknown>];
  for (const key of new Set([...old.keys(), ...Object.keys(fresh)])) {
    const rest = firstChange(old.get(key), fresh[key]);
    if (rest) return [isRecord ? key : Number(key), ...rest];
  }
  return null;
}

function defaultsIn(schema: string): Default[] {
  const defaults: Default[] = [];
  if (!schema.includes('"default":')) return defaults;
  find(decode(schema), (member, key) => {
    if (Object.hasOwn(Object(member) as object, 'default')) defaults.push([key, (member as { default: unknown }).default]);
    return false;
  });
  return defaults;
}

const isAmong = (defaults: Default[], key: string, value: unknown) => defaults.some((each) => each[0] === key && !firstChange(each[1], value));

/**
 * The core enforces only a part of a Standard Schema. The function that this returns enforces the rest on a call's JSON,
 * and gives its arguments, which are always those that the policy saw. Any other schema needs none.
 */
export function validatorOf(schema: unknown, text: string | undefined): ((args: string) => Promise<unknown>) | undefined {
  const standard = standardOf(schema);
  if (!standard || text === undefined) return undefined;
  const declared = defaultsIn(text);

  // The core fills in what a default was when the schema was converted. One that is a function, giving the time or a
  // new id, looks like any other until it is asked again.
  function staleDefault(args: unknown): Path | null {
    let current: Default[] | undefined;
    return find(args, (value, key) => isAmong(declared, key, value) && !isAmong((current ??= defaultsIn(convert(standard!, 'input', 'the schema'))), key, value));
  }

  return async (json) => {
    const args = decode(json);
    const stale = declared.length ? staleDefault(args) : null;
    if (stale) throw new TypeError(`the default of ${pathText('args', stale)} changes from call to call, where the policy cannot see it; pass a value of your own`);
    const { issues, value } = (await standard.validate(decode(json))) as Validation;
    if (issues) {
      const place = (path: NonNullable<(typeof issues)[0]['path']>) => pathText('args', path.map((step) => (typeof step === 'object' ? step.key : step)));
      throw new TypeError(issues.map(({ path = [], message }) => `${place(path)}: ${message}`).join('; '));
    }
    const changed = firstChange(args, value);
    if (changed) throw new TypeError(`the tool's schema would change ${pathText('args', changed)} after the policy has checked it, so the call was not made`);
    return value;
  };
}
