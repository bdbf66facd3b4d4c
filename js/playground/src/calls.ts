// Draws a run's effects with their verdicts, and the buttons for those that wait.
import type { CallRecord, FetchRecord, FileRecord, LogEntry, Pending } from 'hutch';
import { byId, element, withCode } from './dom.js';

type Effect = CallRecord | FetchRecord | FileRecord;
export type Decide = (call: Pending, isApproved: boolean) => void;

const MOST_ROWS = 200;
const MOST_CHARACTERS = 300;

const TONES = { allowed: 'allow', approved: 'allow', denied: 'deny', rejected: 'deny', invalid: 'deny', waiting: 'ask', dropped: 'none' };
type Verdict = keyof typeof TONES;

const clip = (text: string) => (text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text);

/** Characters that reorder or hide text are escaped, so that a call cannot pass for another. */
const visible = (text: string) => text.replace(/[\p{Cc}\p{Cf}]/gu, (found) => `\\u{${found.codePointAt(0)!.toString(16)}}`);

function callText(tool: string, args: unknown): string {
  const json = JSON.stringify(args ?? {}, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value), 1).replace(/\n */g, ' ');
  return `${tool}(${json === '{}' ? '' : json})`;
}

function effectText(effect: Effect): string {
  if (effect.kind === 'call') return callText(effect.tool, effect.args);
  return effect.kind === 'fetch' ? `${effect.method} ${effect.url}` : `${effect.op} ${effect.path}`;
}

function verdictOf(effect: Effect): Verdict {
  const ruling = effect.kind === 'file' ? undefined : effect.ruling;
  if (ruling === 'rejected') return 'rejected';
  if (effect.verdict === 'ask') return 'dropped';
  if (effect.kind !== 'file' && effect.intercepted === 'denied') return 'denied';
  if (effect.verdict === 'allow') return ruling === 'approved' ? 'approved' : 'allowed';
  return effect.verdict === 'deny' ? 'denied' : 'invalid';
}

function row(verdict: Verdict, what: string, why: string, ...more: Node[]): HTMLElement {
  const details = element('div', {}, element('code', { class: 'what' }, visible(what)), element('p', { class: 'why' }, ...withCode(visible(clip(why)))));
  return element('li', { 'data-tone': TONES[verdict] }, element('span', { class: 'verdict' }, verdict), details, ...more);
}

const byRule = (rule: string | null) => (rule ? `by \`${rule}\`` : '');

function decidedRow(effect: Effect): HTMLElement {
  const failed = effect.verdict === 'allow' && effect.error && verdictOf(effect) !== 'denied' ? 'but it failed: ' : '';
  return row(verdictOf(effect), clip(effectText(effect)), effect.error ? failed + effect.error : byRule(effect.rule));
}

/** It is never clipped: a person must see all that they approve. */
function waitingRow(call: Pending, index: number, decide: Decide): HTMLElement {
  const id = `waiting-${index}`;
  const button = (label: string, isApproved: boolean) => {
    const made = element('button', { type: 'button', class: isApproved ? 'approve' : 'reject', 'aria-describedby': id }, label);
    made.onclick = () => decide(call, isApproved);
    return made;
  };
  const buttons = element('div', { class: 'buttons' }, button('Approve', true), button('Reject', false));
  const made = row('waiting', callText(call.tool, call.args), `held ${byRule(call.rule)}`, buttons);
  made.querySelector('.what')!.id = id;
  made.tabIndex = -1;
  return made;
}

/** Returns the row of the first call that waits. */
export function showCalls(log: LogEntry[], pending: Pending[] = [], decide: Decide = () => undefined): HTMLElement | undefined {
  const effects = log.filter((entry) => entry.kind !== 'script' && entry.kind !== 'gap');
  const decided = pending.length ? effects.filter((effect) => effect.verdict !== 'ask') : effects;
  const waiting = pending.slice(0, MOST_ROWS).map((call, index) => waitingRow(call, index, decide));
  const unshown = decided.length - MOST_ROWS;
  const gap = unshown > 0 ? [element('li', { class: 'gap' }, `${unshown} earlier ones are not shown.`)] : [];
  byId('calls').replaceChildren(...gap, ...decided.slice(-MOST_ROWS).map(decidedRow), ...waiting);

  const tally = new Map<Verdict, number>();
  for (const verdict of [...decided.map(verdictOf), ...pending.map(() => 'waiting' as const)]) tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
  byId('tally').textContent = [...tally].map(([verdict, number]) => `${number} ${verdict}`).join(' · ');
  return waiting[0];
}
