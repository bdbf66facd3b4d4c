// The checks that the classes of fetch make of their arguments, in the words of Node's.

const TOKEN = /^[!#$%&'*+.^`|~\w-]+$/;

function needCount(count, least, where) {
  if (count < least) throw new TypeError(`${where}: ${least} argument${least > 1 ? 's' : ''} required, but${count ? ' only' : ''} ${count} found.`);
}

function byteString(value) {
  const text = `${value}`;
  const at = text.search(/[^\0-\xff]/);
  if (at < 0) return text;
  throw new TypeError(`Cannot convert argument to a ByteString because the character at index ${at} has a value of ${text.charCodeAt(at)} which is greater than 255.`);
}

function absoluteUrl(text) {
  try {
    return new URL(text);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

function checkInit(init, where) {
  if (init != null && Object(init) !== init) throw new TypeError(`${where}: Expected ${String(init)} to be one of: Null, Undefined, Object.`);
  return init ?? {};
}

module.exports = { TOKEN, absoluteUrl, byteString, checkInit, needCount };
