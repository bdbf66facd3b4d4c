// Waiting, without blocking, for descriptors and children.

const core = binding('core');
const tasks = binding('tasks');
const { afterIo, inContext } = require('timers');

const [READING, WRITING] = [1, 2];

let watchers;

function reset() {
  watchers = undefined;
}

/** The loop calls this after each step. Returns whether to keep the run alive. */
function poll() {
  let alive = false;
  for (const watcher of watchers) {
    const outcome = watcher.test();
    if (outcome !== undefined) {
      watchers.delete(watcher);
      afterIo(() => watcher.cancelled || watcher.then(outcome));
    } else if (watcher.fd !== undefined && !tasks.watch(watcher.fd, watcher.direction)) {
      afterIo(() => {});
    }
    alive ||= outcome === undefined && watcher.keepsAlive;
  }
  if (!watchers.size) core.wantPoll(undefined);
  return alive;
}

/** Calls `then`, in a later turn, with the first thing that `test` gives other than undefined. It is tried whenever the
 * task wakes: when a child ends, a signal comes, or `fd` becomes ready. */
function whenTrue(test, then, fd, direction) {
  if (!watchers) core.afterRun(reset);
  const watcher = {
    test,
    then: inContext(then),
    fd,
    direction,
    keepsAlive: true,
    cancelled: false,
    cancel() {
      watcher.cancelled = true;
      watchers?.delete(watcher);
    },
  };
  (watchers ??= new Set()).add(watcher);
  core.wantPoll(poll);
  return watcher;
}

/** A Buffer, null at the end, or undefined if there is nothing yet. */
function readSome(fd) {
  const chunk = require('fs/errors').check(tasks.readSome(fd), 'read');
  return chunk && Buffer.from(chunk);
}

module.exports = { READING, WRITING, afterIo, readSome, whenTrue, writeSome: tasks.writeSome };
