// node:os. It describes the sandbox, never the host.

const { lacks, lazily } = require('errors');

const homedir = () => process.env.HOME ?? '/workspace';

function constants() {
  const errno = Object.fromEntries(Object.entries(require('fs/errors').SYSTEM_ERRORS).map(([name, [number]]) => [name, number]));
  return { signals: require('util/signals').signals, errno };
}

Object.assign(exports, {
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: 'WebAssembly', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  endianness: () => 'LE',
  freemem: () => process.availableMemory(),
  getPriority: () => 0,
  homedir,
  hostname: () => 'sandbox',
  loadavg: () => [0, 0, 0],
  machine: () => 'wasm32',
  networkInterfaces: () => ({}),
  platform: () => process.platform,
  release: () => '6.0.0',
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || '/tmp').replace(/(?<=.)\/$/, ''),
  totalmem: () => 2 ** 32,
  type: () => 'Linux',
  uptime: () => process.uptime(),
  userInfo: () => ({ __proto__: null, uid: process.getuid(), gid: process.getgid(), username: 'user', homedir: homedir(), shell: '/bin/bash' }),
  version: () => 'hutch',
  EOL: '\n',
  devNull: '/dev/null',
});
lazily(exports, { constants });
lacks(exports, 'os', ['setPriority']);
