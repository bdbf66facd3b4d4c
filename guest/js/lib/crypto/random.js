// Random values that are fit for keys.

const { fillRandom } = binding('crypto');
const { classOf } = binding('inspect');

const MOST_AT_ONCE = 65536;

class QuotaExceededError extends DOMException {
  constructor(message) {
    super(message, 'QuotaExceededError');
  }
}

function getRandomValues(array) {
  if (!/^(Big)?(Int|Uint)\d/.test(classOf(array))) throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  if (array.byteLength > MOST_AT_ONCE) throw new QuotaExceededError('The requested length exceeds 65,536 bytes');
  fillRandom(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  return array;
}

function randomUUID() {
  const bytes = fillRandom(new Uint8Array(16));
  bytes[6] = 0x40 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  const hex = bytes.toHex();
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** From 0 up to but not including `range`, which is less than 2 ** 48, with no bias. */
function randomBelow(range) {
  for (;;) {
    const drawn = parseInt(fillRandom(new Uint8Array(6)).toHex(), 16);
    if (drawn < 2 ** 48 - (2 ** 48 % range)) return drawn % range;
  }
}

module.exports = { fillRandom, getRandomValues, randomBelow, randomUUID };
