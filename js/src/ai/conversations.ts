// Which sandbox a conversation has, where it rests between scripts, and whose turn it is to use it.
import type { ModelMessage } from 'ai';
import { HutchError } from '../index.js';
import type { CodeOutput, ConversationStore } from './types.js';

const PAUSED_SECONDS = 7 * 24 * 3600; // a person may take days to answer
const SWEEP_MS = 60_000;
const NEWLINE = 10;

const hex = (bytes: Uint8Array) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');

const steps = new WeakMap<ModelMessage[], string>();

/** An id that cannot be guessed. The tool calls of one model response share it, since they share their array of messages. */
export function stepOf(messages: ModelMessage[]): string {
  if (!steps.has(messages)) steps.set(messages, hex(crypto.getRandomValues(new Uint8Array(16))));
  return steps.get(messages)!;
}

/** The SDK has no id for a conversation, so each result carries one, where no provider reads it. */
export function markOf({ hutch }: CodeOutput): Record<string, Record<string, string>> {
  return { hutch };
}

/** The id that this tool's latest result has. */
export function markedIn(messages: ModelMessage[], name: string): string | undefined {
  const results = messages.flatMap((message) => (message.role === 'tool' ? message.content : [])).filter((part) => part.type === 'tool-result');
  for (const { output } of results.reverse()) {
    // Messages that were converted without the tools have the whole output as JSON.
    const holder = output.type === 'json' ? output.value : 'providerOptions' in output ? output.providerOptions : undefined;
    const mark = (holder as Partial<CodeOutput> | null | undefined)?.hutch;
    if (mark?.name === name && typeof mark.id === 'string') return mark.id;
  }
  return undefined;
}

/** A sandbox at rest. */
export interface Kept {
  saved: Uint8Array;
  /** The step in which its script began to wait, if it does. */
  pausedIn: string | undefined;
}

function pack({ saved, pausedIn }: Kept): Uint8Array {
  const header = new TextEncoder().encode(`${JSON.stringify({ pausedIn })}\n`);
  const data = new Uint8Array(header.length + saved.length);
  data.set(header);
  data.set(saved, header.length);
  return data;
}

function unpack(data: Uint8Array): Kept {
  try {
    const end = data.indexOf(NEWLINE);
    const { pausedIn } = JSON.parse(new TextDecoder().decode(data.subarray(0, end))) as Kept;
    return { saved: data.subarray(end + 1), pausedIn };
  } catch (cause) {
    throw new HutchError('what is stored for this conversation is not a sandbox, or is damaged; a store must give back the Uint8Array that it was given', { cause });
  }
}

class Memory implements ConversationStore {
  private readonly entries = new Map<string, { data: Uint8Array; until: number }>();
  private isSweeping = false;

  constructor(private readonly idleSeconds: number) {}

  get(key: string): Uint8Array | undefined {
    const entry = this.entries.get(key);
    return entry && entry.until > Date.now() ? entry.data : undefined;
  }

  set(key: string, data: Uint8Array): void {
    const seconds = Math.max(this.idleSeconds, unpack(data).pausedIn ? PAUSED_SECONDS : 0);
    this.entries.set(key, { data, until: Date.now() + 1000 * seconds });
    if (!this.isSweeping) Memory.sweepLater(new WeakRef(this));
    this.isSweeping = true;
  }

  /** The timer keeps neither the process nor a tool that has been dropped. */
  private static sweepLater(weak: WeakRef<Memory>): void {
    const timer: { unref?(): unknown } = setTimeout(() => {
      const memory = weak.deref();
      if (!memory) return;
      for (const key of memory.entries.keys()) if (!memory.get(key)) memory.entries.delete(key);
      memory.isSweeping = memory.entries.size > 0;
      if (memory.isSweeping) Memory.sweepLater(weak);
    }, SWEEP_MS);
    timer.unref?.();
  }
}

/** The last in line for each conversation. It goes by the store, since a server may make its tool anew for each request. */
const lines = new WeakMap<ConversationStore, Map<string, Promise<unknown>>>();

export class Conversations {
  private readonly store: ConversationStore;
  private readonly line: Map<string, Promise<unknown>>;

  constructor(store: ConversationStore | undefined, idleSeconds = 3600) {
    if (typeof idleSeconds !== 'number' || !(idleSeconds > 0)) throw new HutchError('idleSeconds must be a number above 0, or Infinity to keep every sandbox');
    if (store !== undefined && (typeof store?.get !== 'function' || typeof store.set !== 'function')) throw new HutchError('store must have get(key) and set(key, data), as a Map does');
    this.store = store ?? new Memory(idleSeconds);
    this.line = lines.get(this.store) ?? new Map<string, Promise<unknown>>();
    lines.set(this.store, this.line);
  }

  /** `work` has the conversation to itself. Callers get it in the order in which they asked. */
  async use<T>(owner: unknown[], work: (kept: Kept | undefined, keep: (kept: Kept) => Promise<void>) => Promise<T>): Promise<T> {
    const key = JSON.stringify(owner);
    const start = async () => {
      const data = await this.store.get(key);
      return work(data == null ? undefined : unpack(data), async (kept) => void (await this.store.set(key, pack(kept))));
    };
    const mine = (this.line.get(key) ?? Promise.resolve()).then(start, start);
    this.line.set(key, mine);
    try {
      return await mine;
    } finally {
      if (this.line.get(key) === mine) this.line.delete(key);
    }
  }
}
