// Values as JSON, with the tags that docs/values.md lists. They cross exactly, or not at all.
import { classOf, isPlain, kindOf } from './checks.js';
import { HutchError } from './errors.js';

const NUMBER = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const TAG = '$hutch:';
const DEEPEST = 256;

/** A number that no double holds, such as a long decimal. A script that only passes it on keeps its digits. */
export class Decimal {
  readonly digits: string;

  constructor(digits: string) {
    if (typeof digits !== 'string' || !NUMBER.test(digits)) throw new HutchError('a Decimal takes the digits of a number, such as "0.1"');
    this.digits = digits;
    Object.freeze(this);
  }

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }
}

/** Each byte as the character of that number. */
export function toLatin1(data: Uint8Array): string {
  const PIECE = 8192;
  let all = '';
  for (let at = 0; at < data.length; at += PIECE) all += Reflect.apply(String.fromCharCode, null, data.subarray(at, at + PIECE)) as string;
  return all;
}

export function fromLatin1(text: string): Uint8Array {
  const data = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) data[i] = text.charCodeAt(i);
  return data;
}

// Node's atob() and btoa() are slow, and its Buffer is not.
const { Buffer: NodeBuffer } = globalThis as { Buffer?: typeof Buffer };

function toBase64(data: Uint8Array): string {
  return NodeBuffer ? NodeBuffer.from(data.buffer, data.byteOffset, data.length).toString('base64') : btoa(toLatin1(data));
}

function fromBase64(text: string): Uint8Array {
  return NodeBuffer ? new Uint8Array(NodeBuffer.from(text, 'base64')) : fromLatin1(atob(text));
}

export function pathText(root: string, path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey) => (typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  return root + path.slice(0, 20).map(step).join('') + (path.length > 20 ? '...' : '');
}

const tagged = (tag: string, text: string) => `{"${TAG}${tag}":"${text}"}`;

function encodeNumber(number: number): string {
  if (!Number.isFinite(number)) return tagged('number', String(number));
  if (Object.is(number, -0)) return '-0.0';
  // Written out in full, it would arrive as a BigInt.
  return Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential() : String(number);
}

class Encoder {
  private readonly path: (string | number)[] = [];
  private readonly holders: object[] = [];

  constructor(
    private readonly root: string,
    private readonly isArgument: boolean,
  ) {}

  value(value: unknown): string {
    switch (typeof value) {
      case 'string':
        return this.string(value);
      case 'number':
        return encodeNumber(value);
      case 'boolean':
      case 'bigint':
        return String(value);
      case 'undefined':
        return 'null';
      case 'object':
        return value === null ? 'null' : this.holder(value);
      default:
        return this.refuse(`is ${kindOf(value)}`);
    }
  }

  private refuse(reason: string): never {
    throw new HutchError(`${pathText(this.root, this.path)} ${reason}, which cannot enter the sandbox`);
  }

  private string(text: string): string {
    return text.isWellFormed() ? JSON.stringify(text) : this.refuse('has half of a surrogate pair');
  }

  private holder(value: object): string {
    if (this.holders.includes(value)) this.refuse('is a cycle');
    if (this.holders.push(value) > DEEPEST) this.refuse(`is nested more than ${DEEPEST} deep`);
    const isRecord = Object.getPrototypeOf(value) === Object.prototype && !('toJSON' in value);
    const text = isRecord ? this.members(value) : Array.isArray(value) ? this.items(value) : this.instance(value);
    this.holders.pop();
    return text;
  }

  private items(items: Iterable<unknown>): string {
    const last = this.path.push(0) - 1;
    let text = '';
    let index = 0;
    for (const item of items) {
      this.path[last] = index;
      text += (index++ ? ',' : '') + this.value(item);
    }
    this.path.pop();
    return `[${text}]`;
  }

  private members(object: object): string {
    let text = '';
    for (const key of Object.keys(object)) {
      const member = (object as Record<string, unknown>)[key];
      if (member === undefined) continue;
      this.path.push(key);
      if (key.startsWith(TAG)) this.refuse(`is a key that starts with "${TAG}"`);
      text += `${text && ','}${this.string(key)}:${this.value(member)}`;
      this.path.pop();
    }
    return `{${text}}`;
  }

  private map(map: Map<unknown, unknown>): string {
    const object = Object.create(null) as Record<string, unknown>;
    for (const [key, member] of map) {
      if (Object(key) === key || typeof key === 'symbol') this.refuse(`is a Map with ${kindOf(key)} as a key`);
      if (String(key) in object) this.refuse('is a Map with two keys that have the same text');
      object[String(key)] = member;
    }
    return this.members(object);
  }

  private instance(value: object): string {
    if (value instanceof Decimal) return this.isArgument ? tagged('decimal', value.digits) : value.digits;
    const kind = classOf(value);
    if (kind === 'Uint8Array') return tagged('bytes', toBase64(value as Uint8Array));
    if (kind === 'ArrayBuffer') return tagged('bytes', toBase64(new Uint8Array(value as ArrayBuffer)));
    if (kind === 'Date') return Number.isNaN(Number(value)) ? this.refuse('is an invalid Date') : tagged('date', (value as Date).toISOString());
    if ('toJSON' in value && typeof value.toJSON === 'function') return this.value((value as { toJSON(): unknown }).toJSON());
    if (kind === 'Map') return this.map(value as Map<unknown, unknown>);
    if (kind === 'Error') return this.members({ name: (value as Error).name, message: (value as Error).message, ...value });
    if (['Number', 'String', 'Boolean', 'BigInt'].includes(kind)) return this.value(value.valueOf());
    if (Symbol.iterator in value && (kind !== 'Object' || !Object.keys(value).length)) return this.items(value as Iterable<unknown>);
    // A promise, a Response or a stream has no members, and would pass for an empty object.
    if (kind !== 'Object') this.refuse(`is ${kindOf(value)}`);
    // So would an instance that has only private fields and getters.
    return isPlain(value) || Object.keys(value).length ? this.members(value) : this.refuse(`is ${kindOf(value)} with no members of its own and no toJSON()`);
  }
}

/** `root` names the value in errors. */
export function encode(value: unknown, root: string, isArgument = false): string {
  return new Encoder(root, isArgument).value(value);
}

/** The same for any two spellings of a number. */
function canonical(digits: string): string {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = NUMBER.exec(digits) ?? [];
  const all = (whole + fraction).replace(/^0+/, '');
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return end ? `${sign}${all.slice(0, end)}e${Number(exponent) - fraction.length + all.length}` : '0';
}

/** A number as it is if JSON.parse() keeps it, and otherwise as a tag. */
function exact(digits: string): string {
  const number = Number(digits);
  if (!/[.eE]/.test(digits)) return Number.isSafeInteger(number) ? digits : tagged('integer', digits);
  return String(number) === digits || canonical(String(number)) === canonical(digits) ? digits : tagged('decimal', digits);
}

const MAYBE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** The index after the string that opens at `start`. */
function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (json[quote - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

function tagInexactNumbers(json: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let tagsAdded = '';
  let copied = 0;
  for (let found; (found = token.exec(json)); ) {
    if (found[0] === '"') {
      token.lastIndex = endOfString(json, found.index);
    } else if (MAYBE_INEXACT.test(found[0])) {
      tagsAdded += json.slice(copied, found.index) + exact(found[0]);
      copied = token.lastIndex;
    }
  }
  return tagsAdded + json.slice(copied);
}

const TAGS = new Map<string, (text: string) => unknown>([
  [`${TAG}bytes`, fromBase64],
  [`${TAG}date`, (text) => new Date(text)],
  [`${TAG}decimal`, (text) => new Decimal(text)],
  [`${TAG}integer`, BigInt],
  [`${TAG}number`, Number],
]);

function untag(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(untag);
  const object = value as Record<string, unknown>;
  const keys = Object.keys(object);
  for (const key of keys) {
    const member = object[key];
    const read = keys.length === 1 && TAGS.get(key);
    try {
      if (read && typeof member === 'string') return read(member);
    } catch {
      // The log shows a refused call as it was made, with any malformed tag.
    }
    object[key] = untag(member);
  }
  return object;
}

export function decode(json: string): unknown {
  const safe = MAYBE_INEXACT.test(json) ? tagInexactNumbers(json) : json;
  const value: unknown = JSON.parse(safe);
  return safe.includes(`"${TAG}`) ? untag(value) : value;
}

/** A list of the core's records, with their own keys in camelCase. */
export function decodeRecords<T>(json: string): T[] {
  if (json.length <= '[]'.length) return [];
  const records = decode(json) as Record<string, unknown>[];
  return records.map((record) => {
    const renamed: Record<string, unknown> = {};
    for (const key of Object.keys(record)) renamed[camelCase(key)] = record[key];
    return renamed as T;
  });
}

function camelCase(key: string): string {
  const at = key.indexOf('_');
  return at < 0 ? key : key.slice(0, at) + key.charAt(at + 1).toUpperCase() + camelCase(key.slice(at + 2));
}
