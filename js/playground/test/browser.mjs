// Real Chromium, and a server of plain files on loopback with no special headers.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, extname, join, normalize } from 'node:path';
import { chromium } from 'playwright-core';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml', '.wasm': 'application/wasm' };
const OFF_THE_NETWORK = ['--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
const PATIENCE_MS = 60_000;

/** `CHROMIUM` names a browser that is not on the PATH. */
export function launch() {
  const places = process.env.PATH.split(delimiter).flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  if (!executablePath) throw new Error('these tests need Chromium: put it on the PATH, or name it in CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', ...OFF_THE_NETWORK] });
}

/** Serves the folder under `prefix`. */
export async function serve(folder, prefix = '/') {
  const server = createServer(async (request, response) => {
    const path = normalize(new URL(request.url, 'http://localhost').pathname).replace(/\/$/, '/index.html');
    const body = path.startsWith(prefix) && (await readFile(join(folder, path.slice(prefix.length))).catch(() => null));
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(body || '');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { url: `http://127.0.0.1:${server.address().port}${prefix}`, close: () => server.close().closeAllConnections() };
}

/** `problems` gathers errors, and requests for anything but the page's own files. */
export async function visit(browser, url, options = {}) {
  const page = await browser.newPage(options);
  const problems = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => problems.push(error.message));
  // hutch stops a worker by revoking a blob, whose next load then fails.
  page.on('console', (message) => message.type() === 'error' && !message.location().url.startsWith('blob:') && problems.push(message.text()));
  page.context().on('request', (request) => request.url().startsWith(url) || request.url().startsWith('blob:') || problems.push(`asked for ${request.url()}`));
  await page.goto(url);
  return { page, problems };
}
