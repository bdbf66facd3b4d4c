import * as check from './checks.js';
import { unifiedDiff } from './diff.js';
import type { Line } from './family.js';
import type { Change } from './types.js';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** The files of a sandbox. A relative path starts from /workspace. Where the file system refuses, they reject with a `FileError`. */
export class Files {
  readonly #line: Line;

  /** @internal */
  constructor(line: Line) {
    this.#line = line;
  }

  /** The whole content of a file. */
  async read(path: string): Promise<Uint8Array> {
    check.noMore(arguments.length, 1, 'read(path); for text, use readText(path)');
    return this.#line.ask('readFile', 'read', check.word(path, 'a path'));
  }

  /** The same, as UTF-8 text. */
  async readText(path: string): Promise<string> {
    check.noMore(arguments.length, 1, 'readText(path), which reads UTF-8');
    return decoder.decode(await this.read(path));
  }

  /** Makes or replaces a file, and makes the folders above it. Text is written as UTF-8. */
  async write(path: string, data: string | Uint8Array): Promise<void> {
    check.noMore(arguments.length, 2, 'write(path, data)');
    return this.#line.ask('writeFile', check.word(path, 'a path'), check.content(data, `the content of ${path}`));
  }

  /** The names in a folder, in order. */
  async list(path = '/workspace'): Promise<string[]> {
    check.noMore(arguments.length, 1, 'list(path)');
    const names = await this.#line.ask('readFile', 'list', check.word(path, 'a path'));
    return decoder.decode(names).split('\0').slice(0, -1);
  }

  /** Removes a file, or a folder with all that is in it. */
  async remove(path: string): Promise<void> {
    return this.#line.ask('removeFile', check.word(path, 'a path'));
  }

  /** How the overlays differ from their host folders, in the order in which `apply` would go. */
  async changes(): Promise<Change[]> {
    return JSON.parse(await this.#line.ask('text', 'file_changes')) as Change[];
  }

  /** The same as a unified diff. */
  async diff(): Promise<string> {
    let all = '';
    for (const change of await this.changes()) all += await unifiedDiff(change, (what) => this.#line.ask('readFile', what, change.path));
    return all;
  }

  /** Makes those changes in the host folders. */
  async apply(): Promise<void> {
    check.noMore(arguments.length, 0, 'apply(), which makes every change');
    return this.#line.ask('applyChanges');
  }
}
