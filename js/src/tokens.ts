// Policies that travel: signed, with an expiry, and narrowed offline by any holder.
import * as check from './checks.js';
import { HutchError } from './errors.js';
import { askAlone } from './family.js';
import type { Terms } from './protocol.js';

const LATEST = 253402300799;

/** The issuer keeps `secret`. Sandboxes are given `public`, in `trustedKeys`. */
export interface Keys {
  secret: string;
  public: string;
}

/** Revoking its `id` revokes every token that has this block. */
export interface Block {
  id: string;
  policy: string;
  expires: Date | null;
  audience: string | null;
}

export interface Token {
  /** Revoking it revokes this token, and all that are narrowed from it. */
  id: string;
  /** A public key. */
  issuer: string;
  /** The earliest of the blocks'. */
  expires: Date;
  blocks: Block[];
}

export interface TokenOptions {
  /** Seconds from now, or a moment. */
  expires?: number | Date | undefined;
  audience?: string | undefined;
}

/** In whole seconds since 1970. */
function momentOf(expires: unknown): number {
  if (expires instanceof Date && !Number.isNaN(expires.getTime())) return Math.min(Math.max(1, Math.floor(expires.getTime() / 1000)), LATEST);
  if (typeof expires !== 'number') check.refuse('expires', 'seconds from now, or a valid Date', expires);
  if (!(expires > 0 && expires < 1e9)) throw new HutchError(`expires counts seconds from now, so it cannot be ${expires}; for a moment, give a Date`);
  return Math.ceil(Date.now() / 1000 + expires);
}

function termsOf(policy: string, options: TokenOptions, mustExpire: boolean): Terms {
  check.knownKeys(options, ['expires', 'audience'], 'the options of a token');
  return {
    policy: check.text(policy, 'policy'),
    expires: mustExpire || options.expires !== undefined ? momentOf(options.expires) : 0,
    audience: check.optional(check.word, options.audience, 'audience'),
  };
}

/** A new Ed25519 pair, as text. */
export async function keygen(): Promise<Keys> {
  const [secret, known] = await askAlone('keygen');
  return { secret, public: known };
}

export async function issue(secretKey: string, policy: string, options: TokenOptions & { expires: number | Date }): Promise<string> {
  return askAlone('addBlock', true, check.word(secretKey, 'secretKey'), termsOf(policy, options ?? {}, true));
}

/** The token with one more block, which every effect must pass too. A policy with no `allow`, such as `''`, only restricts. */
export async function narrow(token: string, policy: string, options: TokenOptions = {}): Promise<string> {
  return askAlone('addBlock', false, check.word(token, 'token'), termsOf(policy, options, false));
}

/** What a token says. This checks its signatures, but not whether its issuer is trusted or it has expired. */
export async function inspect(token: string): Promise<Token> {
  type Facts = { issuer: string; expires: number; blocks: { id: string; policy: string; expires?: number; audience?: string }[] };
  const facts = JSON.parse(await askAlone('inspect', check.word(token, 'token'))) as Facts;
  const blocks = facts.blocks.map(({ id, policy, expires, audience = null }) => ({ id, policy, expires: expires ? new Date(expires * 1000) : null, audience }));
  return { id: blocks.at(-1)!.id, issuer: facts.issuer, expires: new Date(facts.expires * 1000), blocks };
}
