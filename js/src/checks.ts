// Checks on what the application passes in. JavaScript callers have no compiler to stop them.
import { HutchError } from './errors.js';

const encoder = new TextEncoder();

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  const name = typeof value === 'object' ? (value.constructor as { name?: string } | undefined)?.name || 'object' : typeof value;
  return `${/^[aeio]/i.test(name) ? 'an' : 'a'} ${name}`;
}

export function refuse(what: string, wanted: string, given: unknown): never {
  throw new HutchError(`${what} must be ${wanted}, not ${kindOf(given)}`);
}

export function text(value: unknown, what: string): string {
  if (typeof value !== 'string') refuse(what, 'a string', value);
  if (!value.isWellFormed()) throw new HutchError(`${what} has half of a surrogate pair; mend it with toWellFormed()`);
  return value;
}

/** Text that the core takes as a C string. */
export function word(value: unknown, what: string): string {
  if (text(value, what).includes('\0')) throw new HutchError(`${what} may not contain a NUL character`);
  return value as string;
}

export function optional<T>(check: (value: unknown, what: string) => T, value: unknown, what: string): T | undefined {
  return value === undefined ? undefined : check(value, what);
}

export function words(value: unknown, what: string): string[] {
  if (!Array.isArray(value) && !(value instanceof Set)) refuse(what, 'an array of strings', value);
  return [...value].map((each) => word(each, `each of ${what}`));
}

export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** A copy: the caller may change its bytes before they are sent, and a view would take its whole buffer along. */
export function bytes(value: unknown, what: string): Uint8Array {
  if (classOf(value) === 'ArrayBuffer') return new Uint8Array(value as ArrayBuffer).slice();
  if (classOf(value) !== 'Uint8Array') refuse(what, 'a Uint8Array', value);
  return new Uint8Array(value as Uint8Array);
}

export function content(value: unknown, what: string): Uint8Array {
  if (typeof value === 'string') return encoder.encode(text(value, what));
  return ['ArrayBuffer', 'Uint8Array'].includes(classOf(value)) ? bytes(value, what) : refuse(what, 'a string or a Uint8Array', value);
}

export function callable(value: unknown, what: string): void {
  if (value !== undefined && typeof value !== 'function') refuse(what, 'a function', value);
}

export function entries(value: unknown, what: string): [string, unknown][] {
  if (!['Object', 'Module'].includes(classOf(value))) refuse(what, 'a plain object', value);
  return Object.entries(value as object);
}

/** Of any realm. */
export function isPlain(value: unknown): boolean {
  return classOf(value) === 'Object' && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

/** A misspelt option may be a restriction, so it is never ignored. */
export function knownKeys(value: unknown, known: readonly string[], what: string): void {
  for (const [key] of entries(value, what)) {
    if (known.includes(key)) continue;
    const meant = known.find((name) => name.toLowerCase() === key.toLowerCase().replaceAll('_', ''));
    throw new HutchError(`there is no "${key}" in ${what}; ${meant ? `did you mean "${meant}"?` : `there are ${known.join(', ')}`}`);
  }
}

/** Nor is an argument too many. */
export function noMore(given: number, count: number, usage: string): void {
  if (given > count) throw new HutchError(`that is an argument too many for ${usage}`);
}

/** `amount` in the core's units, where 0 asks for the default. */
export function figure(amount: unknown, unit: number, what: string): number {
  if (amount === undefined) return 0;
  if (typeof amount !== 'number') refuse(what, 'a number', amount);
  if (!(amount > 0)) throw new HutchError(`${what} must be above 0, not ${amount}`);
  if (amount * unit > Number.MAX_SAFE_INTEGER) throw new HutchError(`${what} is too large at ${amount}; a limit can be raised, but not turned off`);
  if (unit === 1 && !Number.isInteger(amount)) throw new HutchError(`${what} must be a whole number, not ${amount}`);
  return Math.max(1, Math.round(amount * unit));
}

/** What a script is told of an exception. */
export function describeError(problem: unknown): string {
  try {
    const { name = 'Error', message } = Object(problem) as Partial<Error>;
    return (typeof message !== 'string' ? String(problem) : message ? `${name}: ${message}` : name).toWellFormed();
  } catch {
    return 'Error';
  }
}
