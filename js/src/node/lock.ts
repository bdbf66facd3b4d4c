// Node has no flock(), so a lock on a file is a link beside it that names its holder. Making a link is one step.
import { readlinkSync, symlinkSync, unlinkSync } from 'node:fs';

/** Every thread of a process agrees on when it started, to within a moment. */
const startSeconds = Math.round(Date.now() / 1000 - process.uptime());

function isAlive(holder: string): boolean {
  const [pid = 0, started = 0] = holder.split('@').map(Number);
  // In a container, a process that crashed had the number that this one has.
  if (pid === process.pid) return Math.abs(started - startSeconds) <= 1;
  try {
    return process.kill(pid, 0);
  } catch (problem) {
    return (problem as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function holderOf(link: string): string | undefined {
  try {
    return readlinkSync(link);
  } catch (problem) {
    if ((problem as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw problem;
  }
}

/** False if a living process holds it. */
export function tryLock(path: string): boolean {
  const link = `${path}.lock`;
  for (;;) {
    try {
      symlinkSync(`${process.pid}@${startSeconds}`, link);
      return true;
    } catch (problem) {
      if ((problem as NodeJS.ErrnoException).code !== 'EEXIST') throw problem;
    }
    const holder = holderOf(link);
    if (holder === undefined) continue;
    // Only one process at a time may clear a dead holder away, or it could remove the lock of another that just did.
    if (isAlive(holder) || !tryLock(link)) return false;
    try {
      if (holderOf(link) === holder) unlinkSync(link);
    } finally {
      unlock(link);
    }
  }
}

export function unlock(path: string): void {
  try {
    unlinkSync(`${path}.lock`);
  } catch {
    // Its folder is gone, so nobody is kept out.
  }
}
