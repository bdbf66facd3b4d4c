import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Sandbox } from 'hutch';
import { errorOf, folderFor, SH, valueOf } from './support.mjs';

const ROUTES = {
  '/echo': async (request, response) => response.end(JSON.stringify({ method: request.method, headers: request.headers, body: await text(request) })),
  '/packed': (_, response) => response.writeHead(201, 'Made', { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] }).end(gzipSync('unpacked')),
  '/moved': (_, response) => response.writeHead(302, { location: '/packed' }).end(),
  '/away': (_, response) => response.writeHead(302, { location: '/private' }).end(),
  '/large': (_, response) => response.end(Buffer.alloc(3 << 20)),
  '/cut': (_, response) => response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy()),
  '/never': () => undefined,
};

async function serve(t, server = http.createServer()) {
  const seen = [];
  server.on('request', (request, response) => (seen.push(request), ROUTES[request.url](request, response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { server, seen, port: server.address().port, origin: `http://127.0.0.1:${server.address().port}` };
}

const codeOf = (box, url) => valueOf(box, `await fetch('${url}').then(() => 'it worked', (e) => e.code)`);

test('fetch and curl make the request that was checked', async (t) => {
  const { origin, seen } = await serve(t);
  const policy = `allow fetch GET ${origin}/**\nallow fetch POST ${origin}/echo\ndeny fetch GET ${origin}/private`;
  const box = await Sandbox.create({ policy, secretHeaders: { [`${origin}/echo`]: { 'X-Key': 'very secret' } } });
  const echoed = await valueOf(box, `await (await fetch('${origin}/echo', {method: 'POST', body: 'é', headers: {'X-A': 'b'}})).json()`);
  assert.deepEqual([echoed.method, echoed.body, echoed.headers['x-a'], echoed.headers.host], ['POST', 'é', 'b', origin.slice(7)]);
  assert.deepEqual([seen[0].headers['x-key'], echoed.headers['x-key']], ['very secret', '***********']);
  const moved = `const r = await fetch('${origin}/moved'); [r.status, r.statusText, r.headers.getSetCookie(), await r.text()]`;
  assert.deepEqual(await valueOf(box, moved), [201, 'Made', ['a=1', 'b=2'], 'unpacked']);
  assert.equal((await box.run(`curl -s -d x=1 ${origin}/echo | jq -r .body`, SH)).stdout, 'x=1\n');
  assert.equal(await codeOf(box, `${origin}/away`), 'DENIED');
  assert.equal(seen.at(-1).url, '/away');
});

test('a request with no body is not sent in chunks', async (t) => {
  const { origin, seen } = await serve(t);
  const box = await Sandbox.create({ policy: `allow fetch * ${origin}/echo` });
  await box.run(`for method in GET POST PROPFIND; do curl -s -X $method ${origin}/echo; done`, SH);
  assert.deepEqual(seen.map(({ headers }) => [headers['content-length'], headers['transfer-encoding']]), [[undefined, undefined], ['0', undefined], ['0', undefined]]);
});

test('a name that resolves to a private address needs a rule for that address', async (t) => {
  const { origin, port, seen } = await serve(t);
  t.mock.method(dns, 'lookup', async (name) => (name === 'wiki.test' ? [{ address: '127.0.0.1' }] : assert.fail('no such name')));
  syncBuiltinESMExports();
  t.after(() => (t.mock.restoreAll(), syncBuiltinESMExports()));
  const policy = `allow fetch GET http://wiki.test:${port}/**\nallow fetch GET http://none.test/**`;
  const strict = await Sandbox.create({ policy });
  assert.match(await errorOf(strict, `await fetch('http://wiki.test:${port}/echo')`), /address/);
  assert.equal(await codeOf(strict, 'http://none.test/'), 'ENOTFOUND');
  assert.equal(seen.length, 0);
  assert.equal(await codeOf(await Sandbox.create({ policy: `${policy}\nallow fetch GET ${origin}/**` }), `http://wiki.test:${port}/echo`), 'it worked');
});

test('each failure has its code', async (t) => {
  const { origin, seen, server } = await serve(t);
  const policy = `allow fetch GET ${origin}/**\nallow fetch GET ${origin.replace('http', 'https')}/**`;
  const box = await Sandbox.create({ policy, limits: { valueMb: 1 } });
  assert.equal(await codeOf(box, `${origin}/large`), 'EFBIG');
  assert.equal(await codeOf(box, `${origin}/cut`), 'ECONNRESET');
  assert.equal(await codeOf(box, `${origin.replace('http', 'https')}/echo`), 'EPROTO');
  assert.equal(await codeOf(await Sandbox.create({ policy, limits: { toolSeconds: 0.3 } }), `${origin}/never`), 'ETIMEDOUT');
  if (!seen.at(-1).socket.destroyed) await once(seen.at(-1).socket, 'close');
  await once(server.close(), 'close');
  assert.equal(await codeOf(box, `${origin}/echo`), 'ECONNREFUSED');
});

test('certificates are checked', async (t) => {
  const [key, cert] = ['key', 'cert'].map((name) => `${folderFor(t)}/${name}`);
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject], { stdio: 'ignore' });
  const { port } = await serve(t, https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }));
  const url = `https://127.0.0.1:${port}/packed`;
  assert.equal(await codeOf(await Sandbox.create({ policy: `allow fetch GET ${url}` }), url), 'ECERT');
  const script = `import { Sandbox } from 'hutch';
    console.log((await (await Sandbox.create({ policy: 'allow fetch GET ${url}' })).run('await (await fetch("${url}")).text()')).value)`;
  const trusting = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: import.meta.dirname, env: { NODE_EXTRA_CA_CERTS: cert } });
  assert.equal(await text(trusting.stdout), 'unpacked\n');
});

test('onEffect changes and answers requests, and a pending one is settled', async (t) => {
  const { origin } = await serve(t);
  const answers = { json: Promise.resolve({ rate: 1.1 }), whole: new Response('gone', { status: 404, headers: [['x-a', 'b'], ['set-cookie', 'a=1'], ['set-cookie', 'b=2']] }) };
  function onEffect(effect) {
    const name = effect.url.split('/').at(-1);
    if (name in answers) effect.answer(answers[name]);
    else Object.assign(effect, { url: `${origin}/echo`, method: 'POST', body: 'changed' });
  }
  const box = await Sandbox.create({ policy: `allow fetch GET ${origin}/**\nallow fetch POST ${origin}/**\nask fetch GET ${origin}/ask`, onEffect });
  const get = (name) => `var r = await fetch('${origin}/${name}'); [r.status, r.headers.get('x-a'), await r.text()]`;
  assert.deepEqual(await valueOf(box, get('json')), [200, null, '{"rate":1.1}']);
  assert.deepEqual(await valueOf(box, get('whole')), [404, 'b', 'gone']);
  assert.equal(await valueOf(box, 'r.headers.get("set-cookie")'), 'a=1, b=2');
  assert.equal(JSON.parse((await valueOf(box, get('other')))[2]).body, 'changed');
  await box.settle((await box.run(get('ask'))).pending[0].id, answers.whole);
  assert.deepEqual((await box.resume()).value, [404, 'b', 'gone']);
});
