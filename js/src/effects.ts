// Puts calls and requests to `onEffect`, and gives its ruling as the JSON that the core takes.
import { classOf, kindOf } from './checks.js';
import { HutchError } from './errors.js';
import type { CallEffect, Effect, FetchEffect, SandboxOptions } from './types.js';
import { decode, encode } from './values.js';

const REQUEST = '@fetch';

/** `answer` is a Response, or the body of one. */
async function responseFields(answer: unknown): Promise<object> {
  if (answer instanceof Response) {
    // Its body is unpacked by now. A clone lets one Response answer many requests.
    const names = [...answer.headers.keys()].filter((name) => name !== 'content-encoding' && name !== 'content-length');
    const headers = Object.fromEntries(names.map((name) => [name, answer.headers.get(name)]));
    return { status: answer.status, headers, body: await answer.clone().arrayBuffer() };
  }
  if (answer == null || ['String', 'Uint8Array', 'ArrayBuffer'].includes(classOf(answer))) return { body: answer ?? '' };
  return { headers: { 'content-type': 'application/json' }, body: encode(answer, 'body') };
}

export async function settlement(value: unknown): Promise<string> {
  return encode(value instanceof Response ? await responseFields(value) : value, 'value');
}

export async function review(onEffect: NonNullable<SandboxOptions['onEffect']>, tool: string, argsText: string): Promise<string> {
  const args = decode(argsText) as Record<string, unknown>;
  const isRequest = tool === REQUEST;
  let denial: string | undefined;
  let answer: { value: unknown } | undefined;
  let isOver = false;
  const rule = (name: string, action: (value: unknown) => void) => (value: unknown) => {
    if (isOver) throw new HutchError(`effect.${name}() came too late, after onEffect had returned; make onEffect async, and await what it waits for`);
    action(value);
  };

  const fixed = isRequest ? { kind: 'fetch' } : { kind: 'call', tool };
  const settable = isRequest ? { method: args.method, url: args.url, headers: args.headers, body: args.body ?? null } : { args };
  const effect = Object.defineProperties({ ...fixed, ...settable }, {
    deny: { value: rule('deny', (reason = '') => (denial = String(reason).toWellFormed())) },
    answer: { value: rule('answer', (value) => (answer = { value })) },
  }) as unknown as Effect;
  const current = () => {
    const { method, url, headers, body } = effect as FetchEffect;
    return encode(isRequest ? { ...args, method, url, headers, body } : (effect as CallEffect).args, 'args', true);
  };
  const before = current();

  const returned: unknown = await onEffect(effect);
  isOver = true;
  if (returned != null && typeof returned !== 'boolean') {
    throw new HutchError(`onEffect returned ${kindOf(returned)}; use effect.deny(), effect.answer() or set a field`);
  }
  if (denial !== undefined || returned === false) return JSON.stringify({ deny: denial ?? '' });
  // Sealing it would not do: outside strict mode, what is set on a sealed object is dropped in silence.
  const [stray] = Object.entries(effect).find(([key, value]) => !(key in settable) && value !== Reflect.get(fixed, key)) ?? [];
  if (stray) throw new HutchError(`onEffect set effect.${stray}, but may set only ${Object.keys(settable).join(', ')}`);
  if (answer) return `{"answer":${encode(isRequest ? await responseFields(await answer.value) : await answer.value, 'answer')}}`;
  const after = current();
  return after === before ? 'null' : `{"change":${after}}`;
}
