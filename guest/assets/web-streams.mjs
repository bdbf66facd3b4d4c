// web-streams-polyfill, as the module js/packages/web-streams, with results and errors that read as Node's do. This is done
// to its text because a wrapper would add a turn to each promise, and so change the order of a source's pulls and its reads.
import { readFileSync } from 'node:fs';
import { moduleCompiler } from '../../tools/lib/bytecode.mjs';
import { requirePackage } from '../../tools/lib/dependencies.mjs';

export default async function (compilerPath) {
  const original = readFileSync(requirePackage.resolve('web-streams-polyfill'), 'utf8');
  const doneFirst = original.replace(/\{value:([\w ]+),done:(![01])\}/g, '{done:$2,value:$1}');
  const text = `const TypeError = require('web/stream-errors').streamTypeError;\n${doneFirst}`;
  return [['js/packages/web-streams', await moduleCompiler(compilerPath)('web-streams.js', text)]];
}
