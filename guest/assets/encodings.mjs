// The Encoding Standard's labels and single-byte tables, as the module js/web/encoding-tables.
import { pathToFileURL } from 'node:url';
import { moduleCompiler } from '../../tools/lib/bytecode.mjs';
import { importFile, nodeModules } from '../../tools/lib/dependencies.mjs';

const UPPER_HALF = Uint8Array.from({ length: 128 }, (_, i) => 128 + i);
const NOT_SINGLE_BYTE = /^(utf-|big5|euc-|iso-2022|shift_jis|gb)/;

export default async function (compilerPath) {
  const aliases = await importFile('@exodus/bytes/fallback/encoding.labels.js');
  const { createSinglebyteDecoder } = await import(pathToFileURL(`${nodeModules}/@exodus/bytes/single-byte.js`));
  const names = Object.keys(aliases).filter((name) => name !== 'replacement');
  const labels = Object.fromEntries(names.flatMap((name) => [name, ...aliases[name]].map((label) => [label, name])));
  const singleByte = names.filter((name) => !NOT_SINGLE_BYTE.test(name));
  const upperHalves = Object.fromEntries(singleByte.map((name) => [name, createSinglebyteDecoder(name, true)(UPPER_HALF)]));
  const text = `module.exports = ${JSON.stringify({ labels, upperHalves })};`;
  return [['js/web/encoding-tables', await moduleCompiler(compilerPath)('web/encoding-tables.js', text)]];
}
