// fetch.

exports.fetch = async function fetch(input, init = undefined) {
  const request = new Request(input, init);
  request.signal.throwIfAborted();
  throw new TypeError(`fetch failed: this sandbox has no network, so it cannot reach ${request.url}. Use the tools that it has.`);
};
