// Makes one request. The core has checked it, and deals with redirects and encodings.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { Host } from '../host.js';
import { FETCH, type HttpRequest, type HttpResponse } from '../protocol.js';

/** While there are others to try. */
const MS_PER_ADDRESS = 5000;
/** Node would send any other in chunks, unless it has a length. */
const BODILESS = ['GET', 'HEAD', 'DELETE', 'OPTIONS'];

class Failed extends Error {
  constructor(
    readonly failure: number,
    problem: unknown = '',
  ) {
    super(problem instanceof Error ? problem.message : String(problem));
  }
}

// The network's modules are imported on first use, since most sandboxes never need them.

async function connect({ host, port }: HttpRequest, allows: (address: string) => Promise<boolean>, signal: AbortSignal): Promise<Socket> {
  const [{ lookup }, net] = await Promise.all([import('node:dns/promises'), import('node:net')]);
  const found = await lookup(host, { all: true }).catch((problem: unknown) => Promise.reject(new Failed(FETCH.noName, problem)));
  const allowed = [];
  for (const { address } of found) if (await allows(address)) allowed.push(address);
  let failure = new Failed(FETCH.address);
  for (const address of allowed) {
    signal.throwIfAborted();
    const socket = net.connect({ host: address, port, noDelay: true, signal });
    const timer = address === allowed.at(-1) ? undefined : setTimeout(() => socket.destroy(new Error('it did not answer')), MS_PER_ADDRESS);
    try {
      await once(socket, 'connect');
      return socket.on('error', () => undefined); // whoever is using it hears of it too
    } catch (problem) {
      failure = new Failed(FETCH.noConnection, problem);
    } finally {
      clearTimeout(timer);
    }
  }
  throw failure;
}

async function secure(socket: Socket, host: string, signal: AbortSignal): Promise<Socket> {
  const [tls, { isIP }] = await Promise.all([import('node:tls'), import('node:net')]);
  const secured = tls.connect({ socket, host, servername: isIP(host) ? undefined : host.replace(/\.$/, ''), rejectUnauthorized: true });
  try {
    await once(secured, 'secureConnect', { signal });
    return secured;
  } catch (problem) {
    throw new Failed(secured.authorizationError ? FETCH.certificate : FETCH.tls, problem);
  }
}

async function send(socket: Socket, { method, url, target, headers, body }: HttpRequest, signal: AbortSignal): Promise<IncomingMessage> {
  const http = await import('node:http');
  const length = body || !BODILESS.includes(method) ? ['Content-Length', String(body?.length ?? 0)] : [];
  const lines = ['Host', url.split('/')[2]!, ...headers.flat(), ...length, 'Connection', 'close'];
  return new Promise((resolve, reject) => {
    http.request({ method, path: target, headers: lines, setHost: false, createConnection: () => socket, signal }, resolve).on('error', reject).end(body ?? undefined);
  });
}

async function receive(response: IncomingMessage, mostBytes: number): Promise<HttpResponse> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of response as AsyncIterable<Buffer>) {
    if ((size += piece.length) > mostBytes) return { failure: FETCH.tooBig };
    pieces.push(piece);
  }
  const headers = response.rawHeaders.map((part, i) => part + (i % 2 ? '\n' : ': ')).join('');
  return { status: response.statusCode, reason: response.statusMessage, headers, body: new Uint8Array(Buffer.concat(pieces)) };
}

export const fetchInNode: Host['fetch'] = async (request, allows, signal) => {
  let socket: Socket | undefined;
  try {
    socket = await connect(request, allows, signal);
    if (request.isHttps) socket = await secure(socket, request.host, signal);
    return await receive(await send(socket, request, signal), request.mostBytes);
  } catch (problem) {
    const { failure, message } = problem instanceof Failed ? problem : new Failed(FETCH.broke, problem);
    return { failure, reason: message };
  } finally {
    socket?.destroy();
  }
};
