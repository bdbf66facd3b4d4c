// asyncify.mjs LINKED UNBOOTED GUEST [--asserts]: makes the guest's blocking C resumable. UNBOOTED is the whole result. GUEST is the
// same without its data, since it starts from the booted image.
// With --asserts, the guest traps if something waits beneath code that is not instrumented.
import { readFileSync, writeFileSync } from 'node:fs';
import { importFile } from './lib/dependencies.mjs';

const BOUNDARIES = ['instrumented_from_here', 'uninstrumented_from_here'];
const FEATURES = ['MutableGlobals', 'NontrappingFPToInt', 'SignExt', 'BulkMemory', 'BulkMemoryOpt', 'SIMD128', 'Multivalue', 'ExtendedConst', 'CallIndirectOverlong'];
const [DATA, DATA_COUNT] = [11, 12];

/** The remove-list goes by name. Binaryen gives functions that share a name new ones, so these cannot clash. */
function uninstrumented(binaryen, module) {
  const names = Array.from({ length: module.getNumFunctions() }, (_, i) => binaryen.Function.getName(module.getFunctionByIndex(i)));
  const [start, end] = BOUNDARIES.map((name) => names.indexOf(binaryen.getExportInfo(module.getExport(name)).value));
  const isDefined = (name) => !binaryen.getFunctionInfo(module.getFunction(name)).module;
  const listed = [...names.slice(0, start).filter(isDefined), ...names.slice(end)];
  if (start < 0 || end < start || !listed.includes('JS_CallInternal') || listed.includes('fiber_suspend')) throw new Error('the linker has reordered the functions');
  return listed;
}

/** The two functions that switch fibers are the only ones meant to see the state change under them. */
function dropAsserts(binaryen, module, expression) {
  if ([binaryen.NopId, binaryen.UnreachableId, binaryen.ConstId].includes(binaryen.getExpressionId(expression))) return;
  const info = binaryen.getExpressionInfo(expression);
  if (info.id === binaryen.IfId && binaryen.emitText(info.condition).includes('__asyncify_state')) {
    binaryen.If.setCondition(expression, module.i32.const(0));
  }
  const parts = [info.children, info.body, info.condition, info.ifTrue, info.ifFalse, info.value];
  for (const part of parts.flat()) if (part) dropAsserts(binaryen, module, part);
}

function withoutData(wasm) {
  const kept = [wasm.subarray(0, 8)];
  for (let start = 8, end; start < wasm.length; start = end) {
    let size = 0;
    end = start + 1;
    for (let shift = 0, more = true; more; shift += 7) {
      size |= (wasm[end] & 127) << shift;
      more = wasm[end++] > 127;
    }
    end += size;
    if (wasm[start] !== DATA && wasm[start] !== DATA_COUNT) kept.push(wasm.subarray(start, end));
  }
  return Buffer.concat(kept);
}

const [linked, unbooted, guest, flag] = process.argv.slice(2);
const binaryen = await importFile('binaryen/index.js');
const module = binaryen.readBinary(readFileSync(linked));
module.setFeatures(FEATURES.reduce((all, name) => all | binaryen.Features[name], 0));
binaryen.setOptimizeLevel(2);
binaryen.setShrinkLevel(0);
binaryen.setDebugInfo(false);
binaryen.setPassArgument('asyncify-ignore-imports', '1');
binaryen.setPassArgument('asyncify-removelist', uninstrumented(binaryen, module).join(','));
if (flag === '--asserts') binaryen.setPassArgument('asyncify-asserts', '1');
module.runPasses(['strip-dwarf', 'strip-producers', 'asyncify']);
for (const name of flag === '--asserts' ? ['fiber_resume', 'fiber_suspend'] : []) {
  dropAsserts(binaryen, module, binaryen.Function.getBody(module.getFunction(name)));
}
for (const name of [...BOUNDARIES, 'asyncify_start_unwind', 'asyncify_stop_unwind', 'asyncify_start_rewind', 'asyncify_stop_rewind', 'asyncify_get_state']) {
  module.removeExport(name);
}
binaryen.setDebugInfo(true); // keeps the names of functions, for profilers
const wasm = module.emitBinary();
writeFileSync(unbooted, wasm);
writeFileSync(guest, withoutData(wasm));
