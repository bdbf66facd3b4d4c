// Buffer's methods that read and write numbers, such as readUInt32BE.

const { readNumber, writeNumber } = binding('buffer');

// A format is a size in bytes with these flags, as in bindings/buffer.c.
const [BIG_END, SIGNED, FLOAT] = [16, 32, 64];

function badPosition(name, value, least, most) {
  const { checkType, coded, outOfRange } = require('errors');
  if (Math.floor(checkType(value, name, 'number')) !== value) return outOfRange(name, 'an integer', value);
  if (most < 0) return coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds');
  return outOfRange(name, `>= ${least} and <= ${most}`, value);
}

/** The least and the greatest value of a format. */
function boundsOf(size, flags) {
  if (flags & FLOAT) return [-Infinity, Infinity];
  if (size === 8) return flags & SIGNED ? [-(2n ** 63n), 2n ** 63n - 1n] : [0n, 2n ** 64n - 1n];
  return flags & SIGNED ? [-(2 ** (8 * size - 1)), 2 ** (8 * size - 1) - 1] : [0, 2 ** (8 * size) - 1];
}

function badValue(value, size, flags) {
  const [least, most] = boundsOf(size, flags);
  const n = size === 8 ? 'n' : '';
  const power = `2${n} ** ${8 * size - (flags & SIGNED ? 1 : 0)}${n}`;
  const range = size <= 4 ? `>= ${least} and <= ${most}` : `>= ${flags & SIGNED ? `-(${power})` : `0${n}`} and < ${power}`;
  return require('errors').outOfRange('value', range, value);
}

function reader(size, flags) {
  const format = size | flags;
  return function (offset = 0) {
    const value = readNumber(this, offset, format);
    if (value === undefined) throw badPosition('offset', offset, 0, this.length - size);
    return value;
  };
}

function writer(size, flags) {
  const format = size | flags;
  const isBig = size === 8 && !(flags & FLOAT);
  const [least, most] = boundsOf(size, flags);
  return function (given, offset = 0) {
    const value = isBig ? given : +given;
    if (value < least || value > most) throw badValue(value, size, flags);
    if (isBig && typeof value !== 'bigint') throw new TypeError('Cannot mix BigInt and other types, use explicit conversions');
    if (!writeNumber(this, offset, format, value)) throw badPosition('offset', offset, 0, this.length - size);
    return offset + size;
  };
}

/** For readIntLE and its kin, whose size is an argument. */
function bySize(make, flags) {
  const made = [];
  return (offset, size) => {
    if (!Number.isInteger(size) || size < 1 || size > 6) throw badPosition('byteLength', size, 1, 6);
    if (offset === undefined) throw badPosition('offset', offset);
    return (made[size] ??= make(size, flags));
  };
}

function define(type, read, write) {
  for (const name of type.includes('UInt') ? [type, type.replace('UInt', 'Uint')] : [type]) {
    exports[`read${name}`] = read;
    exports[`write${name}`] = write;
  }
}

const defineFixed = (type, size, flags) => define(type, reader(size, flags), writer(size, flags));

function defineSized(type, flags) {
  const [readerFor, writerFor] = [bySize(reader, flags), bySize(writer, flags)];
  define(
    type,
    function (offset, size) {
      return readerFor(offset, size).call(this, offset);
    },
    function (value, offset, size) {
      return writerFor(offset, size).call(this, value, offset);
    },
  );
}

defineFixed('UInt8', 1, 0);
defineFixed('Int8', 1, SIGNED);
for (const [end, order] of Object.entries({ LE: 0, BE: BIG_END })) {
  defineFixed(`Float${end}`, 4, FLOAT | order);
  defineFixed(`Double${end}`, 8, FLOAT | order);
  for (const [type, sign] of Object.entries({ UInt: 0, Int: SIGNED })) {
    defineFixed(`${type}16${end}`, 2, sign | order);
    defineFixed(`${type}32${end}`, 4, sign | order);
    defineFixed(`Big${type}64${end}`, 8, sign | order);
    defineSized(type + end, sign | order);
  }
}
