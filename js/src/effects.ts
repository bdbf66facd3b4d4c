// Puts calls and requests to `onEffect`, and gives its ruling as the JSON that the core takes.
import { classOf, kindOf } from './checks.js';
import { HutchError } from './errors.js';
import type { Effect, FetchEffect, SandboxOptions } from './types.js';
import { decode, encode } from './values.js';

const REQUEST = '@fetch';

/** `answer` is a Response, or the body of one. */
async function responseFields(answer: unknown): Promise<object> {
  if (answer instanceof Response) {
    // Its body is unpacked by now. A clone lets one Response answer many requests.
    const headers = [...answer.headers].filter(([name]) => name !== 'content-encoding' && name !== 'content-length');
    return { status: answer.status, headers: Object.fromEntries(headers), body: await answer.clone().arrayBuffer() };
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

  const fields = isRequest ? { method: args.method, url: args.url, headers: args.headers, body: args.body ?? null } : { args };
  const effect = Object.defineProperties(fields, {
    kind: { value: isRequest ? 'fetch' : 'call', enumerable: true },
    ...(!isRequest && { tool: { value: tool, enumerable: true } }),
    deny: { value: (reason: unknown = '') => void (denial = String(reason).toWellFormed()) },
    answer: { value: (value: unknown) => void (answer = { value }) },
  }) as unknown as Effect;
  const current = () => {
    const { method, url, headers, body } = effect as FetchEffect;
    return encode(effect.kind === 'call' ? effect.args : { ...args, method, url, headers, body }, 'args', true);
  };
  const before = current();

  const returned: unknown = await onEffect(Object.seal(effect));
  if (returned != null && typeof returned !== 'boolean') {
    throw new HutchError(`onEffect returned ${kindOf(returned)}; use effect.deny(), effect.answer() or set a field`);
  }
  if (denial !== undefined || returned === false) return JSON.stringify({ deny: denial ?? '' });
  if (answer) return `{"answer":${encode(isRequest ? await responseFields(answer.value) : await answer.value, 'answer')}}`;
  const after = current();
  return after === before ? 'null' : `{"change":${after}}`;
}
