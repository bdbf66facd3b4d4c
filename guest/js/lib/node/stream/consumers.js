// node:stream/consumers.

const bytesOf = (chunk) => (ArrayBuffer.isView(chunk) ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength) : Buffer.from(chunk instanceof ArrayBuffer ? chunk : `${chunk}`));

async function buffer(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(bytesOf(chunk));
  return Buffer.concat(chunks);
}

const bytes = async (stream) => new Uint8Array(await buffer(stream));
const text = async (stream) => (await buffer(stream)).toString().replace(/^\ufeff/, '');

module.exports = {
  arrayBuffer: async (stream) => (await bytes(stream)).buffer,
  blob: async (stream) => new Blob([await buffer(stream)]),
  buffer,
  bytes,
  text,
  json: async (stream) => JSON.parse(await text(stream)),
};
