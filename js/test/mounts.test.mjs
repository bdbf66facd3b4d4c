import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { replay, Sandbox } from 'hutch';
import { folderFor, SH } from './support.mjs';

function prepare(t) {
  const top = folderFor(t);
  mkdirSync(`${top}/data/sub`, { recursive: true });
  writeFileSync(`${top}/data/sub/é.csv`, 'tea,3\ncoffee,4\n');
  writeFileSync(`${top}/outside`, 'private');
  return [top, `${top}/data`];
}

test('a read-only mount is read under the policy, and replays without the folder', async (t) => {
  const [, data] = prepare(t);
  writeFileSync(`${data}/key`, 'k');
  writeFileSync(Buffer.from(`${data}/\xff`, 'latin1'), 'odd\n');
  const box = await Sandbox.create({ mounts: { '/data': data }, policy: 'allow read /data/**\ndeny read /data/key' });
  const result = await box.run(String.raw`sort /data/sub/*; stat -c '%s %F' /data/sub/é.csv; cat /data/$'\xff' /data/key /data/none; ls /data | wc -l`, SH);
  assert.equal(result.stdout, 'coffee,4\ntea,3\n15 regular file\nodd\n2\n');
  assert.match(result.stderr, /key: Permission denied\n.*none: No such file/);
  assert.equal((await replay(await box.save()))[0].stdout, result.stdout);
  await assert.rejects(box.files.write('/data/new', ''), { code: 'EROFS' });
  await assert.rejects(Sandbox.create({ mounts: { '/data': `${data}/none` } }), /No such file/);
});

test('links lead to nothing of the host, and a pipe is not opened', async (t) => {
  const [top, data] = prepare(t);
  symlinkSync(`${top}/outside`, `${data}/absolute`);
  symlinkSync('..', `${data}/up`);
  symlinkSync('sub', `${data}/inside`);
  execFileSync('mkfifo', [`${data}/pipe`]);
  const box = await Sandbox.create({ mounts: { '/data': { path: data, mode: 'rw' } } });
  const result = await box.run('cd /data; cat absolute up/outside ../outside pipe; chmod 0 absolute; echo x > up/outside; head -1 inside/*; readlink up', SH);
  assert.equal(result.stdout, 'tea,3\n..\n');
  assert.equal(readFileSync(`${top}/outside`, 'utf8'), 'private');
  assert.notEqual(statSync(`${top}/outside`).mode & 0o777, 0);
});

test('a writable mount takes every kind of change, and closing leaves no descriptor', async (t) => {
  const [, data] = prepare(t);
  const box = await Sandbox.create({ mounts: { '/out': { path: data, mode: 'rw' } } });
  const script = `set -e; cd /out; mkdir -p a/b; seq 99999 > a/b/f; truncate -s 4 a/b/f; echo more >> a/b/f; mv a/b/f a/g; rm -r a/b sub
    chmod 640 a/g; touch -d 2001-02-03 a/g; touch -d 1960-01-01 old`;
  assert.equal((await box.run(script, SH)).stderr, '');
  const { mode, mtime } = statSync(`${data}/a/g`);
  assert.deepEqual([readFileSync(`${data}/a/g`, 'utf8'), mode & 0o777, mtime], ['1\n2\nmore\n', 0o640, new Date('2001-02-03')]);
  assert.equal(statSync(`${data}/old`, { bigint: true }).mtimeMs, BigInt(Date.parse('1960-01-01')));
  assert.deepEqual(readdirSync(data, { recursive: true }).sort(), ['a', 'a/g', 'old']);
  await box.close();
  assert.doesNotMatch(execFileSync('ls', ['-l', `/proc/${process.pid}/fd`], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }), new RegExp(data));
});

test('an overlay is listed, shown and applied', async (t) => {
  const [, data] = prepare(t);
  const box = await Sandbox.create({ mounts: { '/data': { path: data, mode: 'overlay' } } });
  await box.run('sed -i s/3/5/ /data/sub/*; printf new > /data/z', SH);
  assert.deepEqual((await box.files.changes()).map(({ change }) => change), ['added', 'modified']);
  const modified = '--- /data/sub/é.csv\n+++ /data/sub/é.csv\n@@ -1,2 +1,2 @@\n-tea,3\n+tea,5\n coffee,4\n';
  assert.equal(await box.files.diff(), `--- /dev/null\n+++ /data/z\n@@ -0,0 +1 @@\n+new\n\\ No newline at end of file\n${modified}`);
  assert.deepEqual(readdirSync(data), ['sub']);
  await box.files.apply();
  assert.equal(readFileSync(`${data}/sub/é.csv`, 'utf8'), 'tea,5\ncoffee,4\n');
  assert.deepEqual(await box.files.changes(), []);
});

test("an overlay's diff is one that patch applies", async (t) => {
  const folder = folderFor(t);
  let seed = 1;
  const draw = (below) => (seed = (seed * 48271) % 0x7fffffff) % below;
  const box = await Sandbox.create({ mounts: { '/d': { path: folder, mode: 'overlay' } } });
  const wanted = [];
  for (let i = 0; i < 60; i++) {
    const old = Array.from({ length: i ? 1 + draw(60) : 6000 }, () => `${draw(6)}\n`);
    wanted.push(`first\n${old.map((line) => (draw(i ? 9 : 2) ? line : `${draw(6)}\n`.repeat(draw(3)))).join('')}${draw(4) ? '' : 'unended'}`);
    writeFileSync(`${folder}/${i}`, old.join(''));
    await box.files.write(`/d/${i}`, wanted[i]);
  }
  assert.doesNotMatch(execFileSync('patch', ['-p2', '--fuzz=0'], { cwd: folder, input: await box.files.diff(), encoding: 'utf8' }), /offset/);
  wanted.forEach((text, i) => assert.equal(readFileSync(`${folder}/${i}`, 'utf8'), text));
});
