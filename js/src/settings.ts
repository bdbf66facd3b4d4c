// Turns the application's options into what the core takes. The core checks what they mean.
import { host } from '#host';
import * as check from './checks.js';
import { HutchError } from './errors.js';
import type { Origin, Settings } from './protocol.js';
import { declareTools, type Handler } from './tools.js';
import type { Audit, Limits, Mount, SandboxOptions } from './types.js';
import { encode } from './values.js';

const [SECOND, MB] = [1000, 2 ** 20];

/** In the order of hutch_limits. */
const UNITS: Record<keyof Limits, number> = {
  cpuSeconds: SECOND,
  wallSeconds: SECOND,
  toolSeconds: SECOND,
  memoryMb: MB,
  outputMb: MB,
  calls: 1,
  concurrentCalls: 1,
  valueMb: MB,
  valueDepth: 1,
  scriptMb: MB,
  resultChars: 1,
  filesMb: MB,
  fileCount: 1,
  historyMb: MB,
};

const OPTIONS: (keyof SandboxOptions)[] = [
  'tools', 'policy', 'context', 'token', 'trustedKeys', 'audience', 'revoked', 'knownTools', 'files', 'mounts', 'env', 'timezone', 'limits',
  'secretHeaders', 'onEffect', 'onAsk', 'audit', 'state', 'key', 'variables',
];

/** In the order of HUTCH_MOUNT_ in hutch.h. */
const MODES = ['ro', 'rw', 'overlay'];

/** What a sandbox hands on to its forks and children. */
export interface Setup {
  settings: Settings;
  key?: Uint8Array | undefined;
  handlers: Handler[];
  context: Readonly<Record<string, unknown>>;
  onEffect?: SandboxOptions['onEffect'];
  onAsk?: SandboxOptions['onAsk'];
}

export function figuresOf(limits: unknown): number[] {
  check.knownKeys(limits, Object.keys(UNITS), 'limits');
  return Object.entries(UNITS).map(([name, unit]) => check.figure((limits as Record<string, unknown>)[name], unit, name));
}

function variablesOf(env: unknown): string[] {
  return check.entries(env, 'env').map(([name, value]) => {
    if (!name || name.includes('=')) throw new HutchError(`"${name}" cannot be the name of a variable`);
    return `${check.word(name, "a variable's name")}=${check.word(value, `the variable ${name}`)}`;
  });
}

function mountsOf(mounts: unknown): NonNullable<Settings['mounts']> {
  return check.entries(mounts, 'mounts').map(([path, given]) => {
    if (typeof given !== 'string' && check.classOf(given) !== 'Object') check.refuse(`the mount at ${path}`, 'a path as a string, or {path, mode}', given);
    if (typeof given !== 'string') check.knownKeys(given, ['path', 'mode'], `the mount at ${path}`);
    const { path: folder, mode = 'ro' } = typeof given === 'string' ? { path: given } : (given as Mount);
    if (!MODES.includes(mode)) throw new HutchError(`the mode of the mount at ${path} must be "ro", "rw" or "overlay", not "${mode}"`);
    if (!check.word(folder, `the folder to mount at ${path}`)) throw new HutchError(`the folder to mount at ${path} is empty; the current one is "."`);
    return { path: check.word(path, "a mount's path"), hostPath: host.absolutePath(folder, 'mounts'), mode: MODES.indexOf(mode) };
  });
}

function secretsOf(secrets: unknown): NonNullable<Settings['secretHeaders']> {
  return check.entries(secrets, 'secretHeaders').flatMap(([url, headers]) =>
    check.entries(headers, `the secret headers for ${url}`).map(([name, value]) => ({
      url: check.word(url, 'the URL of a secret header'),
      name: check.word(name, 'the name of a secret header'),
      value: check.word(value, `the secret header ${name}`),
    })),
  );
}

function contextOf(context: unknown): string {
  check.entries(context, 'context');
  return encode(context, 'context');
}

export function auditOf(given: string | Audit): NonNullable<Origin['audit']> {
  const audit = typeof given === 'string' ? { path: given } : given;
  check.knownKeys(audit, ['path', 'write', 'redact', 'after'], 'audit');
  check.callable(audit.write, 'audit.write');
  return {
    path: audit.path === undefined ? undefined : host.absolutePath(check.word(audit.path, 'the path of the audit log'), 'an audit file'),
    writes: audit.write !== undefined,
    redact: check.optional(check.words, audit.redact, 'audit.redact'),
    after: check.optional(check.word, audit.after, 'audit.after'),
  };
}

export function setupOf(options: SandboxOptions): Setup {
  check.knownKeys(options, OPTIONS, 'the options of a sandbox');
  const { onEffect, onAsk } = options;
  check.callable(onEffect, 'onEffect');
  check.callable(onAsk, 'onAsk');
  if (options.variables !== undefined && typeof options.variables !== 'boolean') check.refuse('variables', 'true or false', options.variables);
  const read = <T>(name: keyof SandboxOptions, how: (value: unknown, what: string) => T) => check.optional(how, options[name], name);
  const { declared, handlers } = declareTools(options.tools ?? []);
  const settings: Settings = {
    limits: read('limits', figuresOf),
    tools: declared,
    policy: read('policy', check.text),
    context: read('context', contextOf),
    knownTools: read('knownTools', check.words),
    env: read('env', variablesOf),
    timezone: read('timezone', check.word),
    mounts: read('mounts', mountsOf),
    token: read('token', check.word),
    trustedKeys: read('trustedKeys', check.words),
    audience: read('audience', check.word),
    revoked: read('revoked', check.words),
    secretHeaders: read('secretHeaders', secretsOf),
    intercepts: onEffect !== undefined,
  };
  return { settings, key: read('key', check.content), handlers, context: Object.freeze({ ...options.context }), onEffect, onAsk };
}
