// Each IANA zone becomes the asset zone/NAME, in lower case, as guest/commands/lib/zone.c reads it: its name, the name
// of a zone with the same history, and if there is none, that history.
import { readFileSync } from 'node:fs';
import { varint } from './lib/varint.mjs';

const HEADER = 44;
const MOST_PERIODS = 32;

const text = (string) => [...Buffer.from(string), 0];

/** Reads the second, 64-bit block of a TZif file (RFC 9636). */
function history(file) {
  const data = file.subarray(file.indexOf('TZif', 4));
  const [changes, periods] = [32, 36].map((at) => data.readUInt32BE(at));
  if (periods > MOST_PERIODS) throw new Error(`a zone has ${periods} kinds of period`);
  const periodsAt = HEADER + 9 * changes;
  const names = data.toString('latin1', periodsAt + 6 * periods);
  const bytes = [...varint(changes), ...text(names.split('\n').at(-2)), ...varint(periods)];
  for (let at = periodsAt; at < periodsAt + 6 * periods; at += 6) {
    bytes.push(...varint(data.readInt32BE(at)), ...varint(data[at + 4]), ...text(names.slice(data[at + 5]).split('\0')[0]));
  }
  const timeOf = (i) => (i < 0 ? 0 : Number(data.readBigInt64BE(HEADER + 8 * i)));
  for (let i = 0; i < changes; i++) bytes.push(...varint(timeOf(i) - timeOf(i - 1)), ...varint(data[HEADER + 8 * changes + i]));
  return bytes;
}

export default function () {
  const folder = process.env.HUTCH_TZDATA;
  const firstWith = new Map();
  const names = readFileSync(`${folder}/zones`, 'utf8').trim().split('\n').sort();
  return names.map((name) => {
    const bytes = history(readFileSync(`${folder}/zoneinfo/${name}`));
    const twin = firstWith.get(bytes.join());
    if (!twin) firstWith.set(bytes.join(), name);
    return [`zone/${name.toLowerCase()}`, [...text(name), ...text(twin ?? ''), ...(twin ? [] : bytes)]];
  });
}
