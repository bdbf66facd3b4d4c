// Each request, as calls of the core.
import { STATUS, type Operations, type Opening, type RawResult, type Reply, type RunEvent } from '../protocol.js';
import { fromLatin1 } from '../values.js';
import { Refusal, type Core } from './core.js';

/** As HUTCH_IS_ in hutch.h. */
const [IS_LOADED, IS_FOLDED] = [2, 4];

/** What the request in progress has gathered. */
export interface Gathered {
  /** The sandbox that it is running. */
  box?: number;
  ends: (RawResult | number)[];
  takeEvents(): RunEvent[];
}

type Performers = { [K in keyof Operations]: (core: Core, job: Gathered, ...args: Parameters<Operations[K]>) => ReturnType<Operations[K]> };

/** Returns how the core refused, if it did. */
function refusalOf(work: () => unknown): Refusal | undefined {
  try {
    return void work();
  } catch (problem) {
    if (problem instanceof Refusal) return problem;
    throw problem;
  }
}

function writeFirstFiles(core: Core, job: Gathered, box: number, { files = [], saved }: Opening): void {
  const isFromState = !saved && core.exports.hutch_condition(box) & IS_LOADED;
  // A crash may have come before all were written.
  if (!files.length || (isFromState && operations.text(core, job, box, 'log') !== '[]')) return;
  for (const [path, content] of files) {
    const isMissing = !isFromState || refusalOf(() => operations.readFile(core, job, box, 'read', path))?.failure.code === 'ENOENT';
    if (isMissing) core.lending(() => operations.writeFile(core, job, box, path, content));
  }
}

function deliver(core: Core, box: number, reply: Reply): void {
  if (reply[0] !== 'response') return core.call(reply[0] === 'value' ? 'hutch_reply' : 'hutch_reply_error', box, reply[1], ...core.lend(reply[2]));
  const { status = 0, failure = 0, reason = '', headers = '', body } = reply[2];
  const [words] = core.lend(failure ? reason : fromLatin1(reason));
  core.call('api_reply_fetch', box, reply[1], status, failure, words, ...core.lend(fromLatin1(headers)), ...core.lend(body));
}

export const operations: Performers = {
  open(core, job, opening) {
    const { settings, origin, key, saved, stored } = opening;
    const box = core.callFor('api_open', ...[JSON.stringify({ settings, origin }), key, saved, stored].flatMap((part) => core.lend(part)));
    const refusal = refusalOf(() => writeFirstFiles(core, job, box, opening));
    if (refusal) {
      core.exports.hutch_sandbox_free(box);
      throw refusal;
    }
    core.boxes.set(box, null);
    return box;
  },

  replay(core, job, saved, key, limits, until) {
    const box = core.callFor('api_replay', ...core.lend(saved), ...core.lend(key), core.lendText(JSON.stringify(limits)), until);
    core.boxes.set(box, null);
    return { box, results: job.ends as RawResult[], isFolded: Boolean(core.exports.hutch_condition(box) & IS_FOLDED) };
  },

  close(core, _job, box) {
    core.boxes.delete(box);
    core.exports.hutch_sandbox_free(box);
  },

  drive(core, job, box, beginning, replies, interrupts, flag) {
    if (flag !== null) core.boxes.set(box, flag);
    operations.reply(core, job, box, replies);
    if (beginning) {
      const { code, lang = 0, stdin, filename } = beginning.script ?? {};
      core.lending(() => core.call('api_begin', box, ...core.lend(code), lang, ...core.lend(stdin), core.lendText(filename), Number(beginning.streams)));
    }
    if (interrupts) core.exports.hutch_interrupt(box);
    job.box = box;
    core.call('api_drive', box);
    return [job.takeEvents(), job.ends[0]!];
  },

  reply(core, _job, box, replies) {
    for (const reply of replies) {
      // The core has forgotten a call that is long overdue, and itself stops a run whose reply it cannot record.
      const refusal = refusalOf(() => core.lending(() => deliver(core, box, reply)));
      if (refusal?.failure.status === STATUS.noMemory) refusalOf(() => deliver(core, box, ['error', reply[1], 'The call was made, but there is no room for its result.']));
    }
  },

  allowsAddress: (core, _job, box, id, address) => !refusalOf(() => core.call('hutch_check_address', box, id, core.lendText(address))),

  text: (core, _job, box, what) => core.takeText(core.callFor(`hutch_${what}`, box)),
  readFile: (core, _job, box, what, path) => core.takeData(core.callFor(`hutch_file_${what}`, box, core.lendText(path))),
  writeFile: (core, _job, box, path, content) => core.call('hutch_file_write', box, core.lendText(path), ...core.lend(content)),
  removeFile: (core, _job, box, path) => core.call('hutch_file_remove', box, core.lendText(path)),
  applyChanges: (core, _job, box) => core.call('hutch_file_apply', box),

  approve: (core, _job, box, id, by) => core.call('hutch_approve', box, core.lendText(id), core.lendText(by)),
  reject: (core, _job, box, id, reason, by) => core.call('hutch_reject', box, core.lendText(id), core.lendText(reason), core.lendText(by)),
  settle: (core, _job, box, id, value) => core.call('hutch_settle', box, core.lendText(id), ...core.lend(value)),

  save(core, _job, box, key) {
    const data = core.takeData(core.callFor('hutch_save', box, ...core.lend(key)));
    return { data, isFolded: Boolean(core.exports.hutch_condition(box) & IS_FOLDED) };
  },

  keygen(core) {
    const secret = core.room(4);
    const known = core.callFor('hutch_token_keygen', secret);
    return [core.takeText(core.word(secret)), core.takeText(known)];
  },

  addBlock(core, _job, isFirst, keyOrToken, { policy, expires, audience }) {
    return core.takeText(core.callFor('api_add_block', Number(isFirst), core.lendText(keyOrToken), ...core.lend(policy), expires, core.lendText(audience)));
  },

  inspect: (core, _job, token) => core.takeText(core.callFor('hutch_token_inspect', core.lendText(token))),
};
