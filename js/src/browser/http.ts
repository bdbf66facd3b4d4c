// Makes one request with the browser's fetch. The core has checked it.
import { describeError } from '../checks.js';
import type { Host } from '../host.js';
import { FETCH, type HttpResponse } from '../protocol.js';

/** The browser has unpacked the body, so these no longer describe it. */
const STALE = ['content-encoding', 'content-length'];

/** A browser does not say what a name resolves to, so only these can be checked. */
function addressOf(host: string): string | undefined {
  if (/^[\d.]+$|:/.test(host)) return host;
  return /(^|\.)localhost\.?$/.test(host) ? '127.0.0.1' : undefined;
}

async function receive(response: Response, mostBytes: number): Promise<HttpResponse> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  const reader = response.body?.getReader();
  for (let size = 0, piece; (piece = (await reader?.read())?.value); pieces.push(piece)) {
    if ((size += piece.length) <= mostBytes) continue;
    await reader?.cancel();
    return { failure: FETCH.tooBig };
  }
  const headers = [...response.headers].map(([name, value]) => (STALE.includes(name) ? '' : `${name}: ${value}\n`)).join('');
  return { status: response.status, reason: response.statusText, headers, body: new Uint8Array(await new Blob(pieces).arrayBuffer()) };
}

export const fetchInBrowser: Host['fetch'] = async ({ method, url, host, headers, body, mostBytes }, allows, signal) => {
  const address = addressOf(host);
  if (address && !(await allows(address))) return { failure: FETCH.address };
  let response: Response | undefined;
  try {
    const request = new Request(url, { method, headers, body, signal, redirect: 'manual', credentials: 'omit', referrerPolicy: 'no-referrer', cache: 'no-store' });
    // A browser leaves some headers out in silence. The answer to a request without its cookie would mislead.
    const dropped = headers.find(([name]) => !request.headers.has(name) && !/^(user-agent|accept-encoding)$/i.test(name));
    if (dropped) return { failure: FETCH.broke, reason: `a browser does not send the header ${dropped[0]}` };
    response = await fetch(request);
    if (response.type === 'opaqueredirect') return { failure: FETCH.broke, reason: 'it redirects, and a browser does not say where; ask for the final URL' };
    return await receive(response, mostBytes);
  } catch (problem) {
    if (response) return { failure: FETCH.broke, reason: describeError(problem) };
    return { failure: FETCH.noConnection, reason: `the server is out of reach, or does not allow this page's origin (CORS): ${describeError(problem)}` };
  }
};
