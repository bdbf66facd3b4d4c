// One change in an overlay, as a part of a unified diff.
import type { Change } from './types.js';

const CONTEXT = 3;
/** The search takes memory by the square of this. Past it, all between the common start and end is shown as replaced. */
const MOST_EDITS = 2000;

type Edit = [mark: ' ' | '-' | '+', line: string];

const marked = (mark: Edit[0], lines: string[]) => lines.map((line): Edit => [mark, line]);

/** Null for what is not text. */
function linesOf(data: Uint8Array): string[] | null {
  try {
    return data.includes(0) ? null : (new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(data).match(/[^\n]*\n|[^\n]+/g) ?? []);
  } catch {
    return null;
  }
}

/** Myers's algorithm. Round d holds, for each diagonal from -d to d in steps of two, how far into `old` d edits reach. */
function shortestEdits(old: string[], fresh: string[]): Edit[] {
  const rounds: Int32Array[] = [];
  const adds = (d: number, i: number) => i === 0 || (i < d && rounds[d - 1]![i - 1]! < rounds[d - 1]![i]!);
  const startOf = (d: number, i: number) => (d === 0 ? 0 : adds(d, i) ? rounds[d - 1]![i]! : rounds[d - 1]![i - 1]! + 1);

  function trace(d: number, i: number): Edit[] {
    const pieces: Edit[][] = [];
    for (; ; d--) {
      const x = startOf(d, i);
      pieces.push(marked(' ', old.slice(x, rounds[d]![i])));
      if (d === 0) return pieces.reverse().flat();
      pieces.push([adds(d, i) ? ['+', fresh[x - (2 * i - d) - 1]!] : ['-', old[x - 1]!]]);
      if (!adds(d, i)) i--;
    }
  }

  for (let d = 0; d <= MOST_EDITS; d++) {
    const round = (rounds[d] = new Int32Array(d + 1));
    for (let i = 0; i <= d; i++) {
      const diagonal = 2 * i - d;
      let x = startOf(d, i);
      while (x < old.length && old[x] === fresh[x - diagonal]) x++;
      round[i] = x;
      if (x === old.length && x - diagonal === fresh.length) return trace(d, i);
    }
  }
  return marked('-', old).concat(marked('+', fresh));
}

function editsOf(old: string[], fresh: string[]): Edit[] {
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  return marked(' ', old.slice(0, head)).concat(shortestEdits(middle(old), middle(fresh)), marked(' ', old.slice(old.length - tail)));
}

function hunksOf(edits: Edit[]): string {
  const spans: { from: number; to: number }[] = [];
  edits.forEach(([mark], at) => {
    if (mark === ' ') return;
    const last = spans.at(-1);
    if (last && at - CONTEXT <= last.to) last.to = at + CONTEXT + 1;
    else spans.push({ from: Math.max(0, at - CONTEXT), to: at + CONTEXT + 1 });
  });
  const range = (before: number, count: number) => (count === 1 ? `${before + 1}` : `${count ? before + 1 : before},${count}`);
  let [added, removed] = [0, 0];
  const hunks = spans.map(({ from, to }) => {
    const shown = edits.slice(from, to);
    const [plus, minus] = ['+', '-'].map((wanted) => shown.filter(([mark]) => mark === wanted).length) as [number, number];
    const head = `@@ -${range(from - added, shown.length - plus)} +${range(from - removed, shown.length - minus)} @@\n`;
    added += plus;
    removed += minus;
    return head + shown.map(([mark, line]) => mark + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n')).join('');
  });
  return hunks.join('');
}

export async function unifiedDiff({ path, change, type }: Change, read: (what: 'read' | 'original') => Promise<Uint8Array>): Promise<string> {
  // A script chose the name.
  const name = /\p{C}/u.test(path) ? JSON.stringify(path).replace(/\p{C}/gu, (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`) : path;
  const verb = change.charAt(0).toUpperCase() + change.slice(1);
  // A name that is not UTF-8 cannot be asked for again.
  if (type !== 'file' || path.includes('\ufffd')) return `${verb} ${type === 'folder' ? 'folder ' : ''}${name}\n`;
  const old = change === 'added' ? new Uint8Array() : await read('original');
  const fresh = change === 'removed' ? new Uint8Array() : await read('read');
  if (old.length === fresh.length && old.every((byte, i) => byte === fresh[i])) {
    return change === 'modified' ? `Changed the mode of ${name}\n` : `${verb} empty file ${name}\n`;
  }
  const [before, after] = [linesOf(old), linesOf(fresh)];
  if (!before || !after) return `${verb} binary file ${name}\n`;
  return `--- ${change === 'added' ? '/dev/null' : name}\n+++ ${change === 'removed' ? '/dev/null' : name}\n${hunksOf(editsOf(before, after))}`;
}
