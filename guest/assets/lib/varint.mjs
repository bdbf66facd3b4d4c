/** The bytes of an integer, as guest/commands/lib/varint.h reads them. */
export function varint(number) {
  const bytes = [];
  let rest = Math.abs(number) * 2 + (number < 0 ? 1 : 0);
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push(128 + (rest % 128));
  return [...bytes, rest];
}
