// case-host.mjs SECONDS: for `tests/run_cases.py --npm`. Reads a case a line, runs it as `hutch run` would, and
// answers with its exit status, stdout and stderr.
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { HutchError, Sandbox } from 'hutch';

const [STATUS_TROUBLE, STATUS_LIMIT] = [2, 124];
const FLAGS = { tool: { type: 'string', multiple: true }, limit: { type: 'string', multiple: true }, tz: { type: 'string' }, cpu: { type: 'string' } };

const pair = (text) => /^(.*?)=(.*)$/s.exec(text).slice(1);

// In JSON, a long integer travels as a string with this mark until the last moment.
const write = (value) => JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? `#${each}` : each)).replace(/"#(-?\d+)"/g, '$1');
const read = (text) => JSON.parse(text.replace(/(?<=:)-?\d{16,}(?=[,}])/g, '"#$&"'), (_, each) => (/^#-?\d+$/.test(each) ? BigInt(each.slice(1)) : each));

function programTool(command) {
  return (args) => {
    // execSync would throw if the program ended without reading its input.
    const { status, stdout: output, stderr } = spawnSync(command, { shell: true, input: write(args), encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr || `exit status ${status}`);
    try {
      return read(output);
    } catch {
      return output.replace(/^(.*)\n$/, '$1');
    }
  };
}

function optionsOf(flags) {
  const { tool = [], limit = [], tz, cpu } = parseArgs({ args: flags, options: FLAGS }).values;
  const limits = Object.fromEntries(limit.map(pair).map(([name, value]) => [name.replace(/_(.)/, (_, next) => next.toUpperCase()), Number(value)]));
  if (cpu) limits.cpuSeconds = parseFloat(cpu) / (cpu.endsWith('ms') ? 1000 : 1);
  return { tools: Object.fromEntries(tool.map(pair).map(([name, command]) => [name, programTool(command)])), limits, timezone: tz };
}

async function outcomeOf({ file, script, stdin, flags }) {
  const box = await Sandbox.create(optionsOf(flags));
  const signal = AbortSignal.timeout(process.argv[2] * 1000);
  const running = box.run(script, { lang: file.endsWith('.sh') ? 'sh' : 'js', filename: `/tmp/cases/${file}`, stdin, signal });
  const { status, exitCode, stdout, stderr, error, notes } = await running.finally(() => box.close());
  const report = [stderr, error ?? '', ...notes.map((note) => `hutch: note: ${note}`)].join('\n');
  return [status === 'limit' ? STATUS_LIMIT : exitCode, stdout, report];
}

for await (const line of createInterface(process.stdin)) {
  const outcome = await outcomeOf(JSON.parse(line)).catch((problem) => [problem instanceof HutchError ? STATUS_TROUBLE : -1, '', String(problem)]);
  console.log(JSON.stringify(outcome));
}
