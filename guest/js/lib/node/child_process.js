// node:child_process, on the sandbox's own shell and commands.

const { lacks, lazily } = require('errors');

for (const name of ['spawnSync', 'execSync', 'execFileSync']) exports[name] = (...values) => require('child/sync')[name](...values);
for (const name of ['spawn', 'exec', 'execFile']) exports[name] = (...values) => require('child/async')[name](...values);

for (const start of [exports.exec, exports.execFile]) {
  start[Symbol.for('nodejs.util.promisify.custom')] = (...values) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = start(...values, (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr })));
    return promise;
  };
}

lazily(exports, { ChildProcess: () => require('child/async').ChildProcess });
lacks(exports, 'child_process', ['fork'], "use spawn('node', [file]) and talk through its standard streams");
