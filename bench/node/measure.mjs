// Prints one figure, in seconds: `node measure.mjs TASK SUBJECT`. It times as timing.py does.
import assert from 'node:assert/strict';

const MS_TO_WARM = 1000;
const MS_A_FIGURE = 1000;
const MS_A_BATCH = 10;
const FEWEST_BATCHES = 5;
const CALLS = 500;

const increment = ({ n }) => n + 1;
const loop = (wait) => `var n = 0; for (let i = 0; i < ${CALLS}; i++) n = ${wait} tools.increment({n});`;

/** For each task, every way that the subject has of doing it. The quickest counts. */
const SUBJECTS = {
  async ours() {
    const { Sandbox } = await import('../../js/dist/node.js');
    return {
      sandbox: () => [
        async () => {
          const box = await Sandbox.create();
          assert.equal((await box.run('1+1')).value, 2);
          await box.close();
        },
      ],
      async calls() {
        const box = await Sandbox.create({ tools: { increment } });
        return [async () => assert.equal((await box.run(`${loop('await')} n`)).value, CALLS)];
      },
    };
  },

  // Each of its runs has a new context, so what a run costs by itself is taken off its calls.
  async run() {
    const { createRunner } = await import('run');
    const limits = { maxBridgeRequests: CALLS };
    const [plain, blocking] = [createRunner({ limits }), createRunner({ limits, syncHostFunctions: { tools: { increment } } })];
    // On a busy machine its blocking bridge now and then loses a race. The median leaves out a run that is tried again.
    const attempt = (runner, input, tries = 3) =>
      runner.run(input).catch((problem) => (problem.code === 'RUN_PROTOCOL_ERROR' && tries > 1 ? attempt(runner, input, tries - 1) : Promise.reject(problem)));
    const work = (runner, input, value) => async () => assert.equal((await attempt(runner, input)).value, value);
    const calls = (runner, wait, input) =>
      Object.assign(work(runner, { ...input, source: `${loop(wait)} return n` }, CALLS), { overhead: work(runner, { ...input, source: 'return 0' }, 0) });
    return {
      sandbox: () => [work(plain, { source: 'return 1+1' }, 2)],
      calls: () => [calls(plain, 'await', { hostFunctions: { tools: { increment } } }), calls(blocking, '', {})],
    };
  },
};

async function batch(work, size) {
  const start = performance.now();
  for (let i = 0; i < size; i++) await work();
  return (performance.now() - start) / size;
}

/** The median over batches, once V8 has had time to optimise. */
async function msEach(work) {
  await work();
  for (const end = performance.now() + MS_TO_WARM; performance.now() < end; ) await work();
  const size = Math.max(1, Math.floor(MS_A_BATCH / (await batch(work, 1))));
  const batches = [];
  for (const end = performance.now() + MS_A_FIGURE; batches.length < FEWEST_BATCHES || performance.now() < end; ) batches.push(await batch(work, size));
  return batches.sort((a, b) => a - b)[batches.length >> 1];
}

const [task, subject] = process.argv.slice(2);
const figures = [];
for (const work of await (await SUBJECTS[subject]())[task]()) figures.push((await msEach(work)) - (work.overhead ? await msEach(work.overhead) : 0));
console.log(Math.min(...figures) / 1000 / (task === 'calls' ? CALLS : 1));
process.exit();
