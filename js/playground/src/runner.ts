// Runs, pauses, stops and replays a script, and shows what came of it. Each run has a new sandbox.
import { PolicyError, replay, Sandbox, type Pending, type Result, type ResumeOptions } from 'hutch';
import { showCalls } from './calls.js';
import { byId } from './dom.js';
import type { Language } from './examples.js';
import { optionsFor } from './world.js';

/** While a script runs, only the end of its output is shown. */
const LIVE_CHARACTERS = 16_000;
const TICK_MS = 100;

type Phase = 'idle' | 'running' | 'paused' | 'done' | 'replaying';
type Tone = 'none' | 'allow' | 'deny' | 'ask';

const ENDINGS: Record<Result['status'], [string, Tone]> = {
  ok: ['Finished.', 'allow'],
  error: ['The script failed. The output tells the model why.', 'deny'],
  limit: ['Stopped at a limit. The output tells the model which.', 'deny'],
  paused: ['Paused: a call waits for your decision.', 'ask'],
};

export class Runner {
  private phase: Phase = 'idle';
  private box: Sandbox | undefined;
  private result: Result | undefined;
  private printed = '';
  private stopper = new AbortController();
  /** Rises when the page is cleared, so that work from before then shows nothing. */
  private era = 0;

  async run(code: string, lang: Language, policy: string): Promise<void> {
    if (this.phase === 'running' || this.phase === 'replaying') return;
    this.clear();
    await this.attempt('running', 'Running…', async (isStale) => {
      const box = await Sandbox.create(optionsFor(policy));
      if (isStale()) return box.close();
      this.box = box;
      await this.follow(box, (options) => box.run(code, { lang, ...options }), isStale);
    });
  }

  async stop(): Promise<void> {
    const { box } = this;
    if (this.phase !== 'running' && this.phase !== 'paused') return;
    this.stopper.abort();
    if (this.phase === 'paused' && box) await this.attempt('running', 'Stopping…', (isStale) => this.follow(box, () => box.cancel(), isStale));
  }

  async replay(): Promise<void> {
    const { box, result } = this;
    if (this.phase !== 'done' || !box) return;
    await this.attempt('replaying', 'Replaying from the journal…', async (isStale) => {
      const saved = await box.save();
      if (isStale()) return;
      this.show('');
      showCalls([]);
      const results = await replay(saved);
      const log = await results.sandbox.log().finally(() => results.sandbox.close());
      if (isStale()) return;
      const [again] = results;
      this.show(again?.toString() ?? '');
      showCalls(log);
      // A run that was stopped gave no result to compare with.
      if (!result) this.enter('done', 'Replayed from the journal, calling no tool.', 'allow');
      else if (again?.toString() === result.toString()) this.enter('done', 'Replayed from the journal, calling no tool: the very same output.', 'allow');
      else this.enter('done', 'Replayed from the journal, but the output differs.', 'deny');
    });
  }

  clear(): void {
    this.era++;
    void this.box?.close();
    this.box = this.result = undefined;
    this.stopper = new AbortController();
    this.printed = '';
    this.show('');
    showCalls([]);
    this.enter('idle', 'Ready.', 'none');
  }

  private async decide(box: Sandbox, call: Pending, isApproved: boolean): Promise<void> {
    if (this.phase !== 'paused') return;
    byId('run').focus({ preventScroll: true }); // the button that has the focus is about to go
    await this.attempt('running', 'Running…', async (isStale) => {
      await (isApproved ? box.approve(call.id) : box.reject(call.id));
      await this.follow(box, (options) => box.resume(options), isStale);
    });
  }

  /** Shows a run until it ends or pauses. */
  private async follow(box: Sandbox, go: (options: ResumeOptions) => Promise<Result>, isStale: () => boolean): Promise<void> {
    const { signal } = this.stopper;
    const onOutput = (text: string) => void (this.printed = isStale() ? this.printed : (this.printed + text).slice(-LIVE_CHARACTERS));
    const result = await go({ onOutput, signal }).catch((problem: unknown) => {
      if (problem !== signal.reason) throw problem;
    });
    const log = await box.log();
    if (isStale()) return;
    this.result = result ?? undefined;
    this.show(result && result.status !== 'paused' ? result.toString() : this.printed);
    const waiting = showCalls(log, result?.pending, (call, isApproved) => void this.decide(box, call, isApproved));
    if (!result || (signal.aborted && !waiting)) this.enter(log.length ? 'done' : 'idle', 'Stopped by you.', 'none');
    else this.enter(waiting ? 'paused' : 'done', ...ENDINGS[result.status]);
    // The row, and not its button: a key that is still down must not approve a call.
    if (waiting) waiting.focus();
    else if (!document.activeElement?.closest('.editor')) byId('calls-panel').scrollIntoView({ block: 'nearest' });
  }

  private async attempt(phase: Phase, status: string, work: (isStale: () => boolean) => Promise<void>): Promise<void> {
    const [era, start] = [this.era, performance.now()];
    const isStale = () => era !== this.era;
    this.enter(phase, status, 'none');
    const ticker = setInterval(() => {
      if (isStale()) return;
      byId('clock').textContent = `${((performance.now() - start) / 1000).toFixed(1)} s`;
      if (phase === 'running') this.show(this.printed);
    }, TICK_MS);
    try {
      await work(isStale);
    } catch (problem) {
      const reason = problem instanceof PolicyError ? 'Nothing ran, as the policy has a mistake.' : `That did not work: ${(problem as Error).message}`;
      if (!isStale()) this.enter('idle', reason, 'deny');
    } finally {
      clearInterval(ticker);
    }
  }

  private show(text: string): void {
    if (byId('output').textContent !== text) byId('output').textContent = text;
  }

  /** Buttons are marked as disabled without being so, or the one that was just pressed would lose the focus. */
  private enter(phase: Phase, status: string, tone: Tone): void {
    this.phase = document.body.dataset.phase = phase;
    byId('status').textContent = status;
    byId('status').dataset.tone = tone;
    byId('clock').textContent = '';
    byId('run').ariaDisabled = String(phase === 'running' || phase === 'replaying');
    byId('stop').ariaDisabled = String(phase !== 'running' && phase !== 'paused');
    byId('replay').ariaDisabled = String(phase !== 'done');
  }
}
