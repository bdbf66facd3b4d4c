import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const SH = { lang: 'sh' };
/** libjq does not poll inside a comparison, so only a hard stop ends this. */
export const ENDLESS_JQ = "jq -n 'def tree: reduce range(60) as $i ([0]; [., .]); tree == tree'";

export async function valueOf(box, code) {
  const result = await box.run(code);
  assert.equal(result.status, 'ok', String(result));
  return result.value;
}

export async function errorOf(box, code) {
  const result = await box.run(code);
  assert.equal(result.status, 'error', String(result));
  return result.error;
}

/** It goes when the test ends. */
export function folderFor(t) {
  const folder = mkdtempSync(join(tmpdir(), 'hutch-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function deferred() {
  const made = {};
  made.promise = new Promise((resolve) => (made.resolve = resolve));
  return made;
}

/** Starts an endless loop, and resolves once it is running. */
export async function keepBusy(box, code = 'console.log(1); for (;;);', options = {}) {
  const [controller, started] = [new AbortController(), deferred()];
  const run = box.run(code, { ...options, signal: controller.signal, onOutput: started.resolve });
  await started.promise;
  return async function stop() {
    controller.abort();
    await assert.rejects(run, { name: 'AbortError' });
  };
}
