// A state file: a store that one sandbox holds at a time.
import { constants } from 'node:fs';
import { open, realpath, rename, rm, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { describeError } from '../checks.js';
import { HutchError } from '../errors.js';
import type { StateFile } from '../host.js';
import { tryLock, unlock } from './lock.js';

const PRIVATE_MODE = 0o600;
const APPENDING = constants.O_RDWR | constants.O_CREAT | constants.O_APPEND | constants.O_NONBLOCK;

async function syncFolder(path: string): Promise<void> {
  const folder = await open(dirname(path), 'r');
  await folder.sync().finally(() => folder.close());
}

/** Returns the new file. */
async function replaceFile(path: string, old: FileHandle, data: Uint8Array): Promise<FileHandle> {
  const draft = `${path}.${crypto.randomUUID()}`;
  const fresh = await open(draft, APPENDING | constants.O_EXCL, PRIVATE_MODE);
  try {
    await fresh.appendFile(data);
    await fresh.chmod((await old.stat()).mode & 0o777);
    await fresh.datasync();
    await rename(draft, path);
    return fresh;
  } catch (problem) {
    await Promise.allSettled([fresh.close(), rm(draft)]);
    throw problem;
  }
}

/** Makes the file if need be, and gives its one true name. */
async function prepare(path: string): Promise<string> {
  const file = await open(path, APPENDING, PRIVATE_MODE);
  const isRegular = await file.stat().then((about) => about.isFile()).finally(() => file.close());
  if (!isRegular) throw new HutchError(`cannot open the state ${path}: it is not a regular file`);
  return realpath(path);
}

export async function openStateFile(given: string): Promise<StateFile> {
  let path: string;
  let file: FileHandle;
  try {
    path = await prepare(given);
    if (!tryLock(path)) throw new HutchError(`the state ${given} is held by another sandbox; close that one first`);
    file = await open(path, APPENDING).catch((problem: Error) => (unlock(path), Promise.reject(problem)));
  } catch (cause) {
    throw cause instanceof HutchError ? cause : new HutchError(`cannot open the state ${given}: ${describeError(cause)}`, { cause });
  }
  return {
    read: () => file.readFile(),
    async append(data, isDurable) {
      await file.appendFile(data);
      if (isDurable) await file.datasync();
    },
    async replace(data) {
      const old = file;
      file = await replaceFile(path, old, data);
      await old.close();
      await syncFolder(path);
    },
    close: () => file.close().finally(() => unlock(path)),
  };
}
