// The shape of each kind of object:
//   label   text before the brackets, which stands alone if there are no entries
//   open, close
//   keys    the properties to list
//   items   gives the entries that come before the properties; absent if there are none
//   list    the array whose items may be laid out in a grid

const { classOf, namedKeys, peekIterator, promiseState } = binding('inspect');
const { isInstance, title } = require('inspect/names');
const { plural, showPrimitive } = require('inspect/primitives');
const { plain } = require('inspect/colors');

const more = (count) => `... ${plural(count, 'more item')}`;
const getter = (prototype, key, value) => Object.getOwnPropertyDescriptor(prototype, key).get.call(value);

function ownKeys(value, showHidden) {
  if (showHidden) return Reflect.ownKeys(value);
  const keys = Object.keys(value);
  for (const symbol of Object.getOwnPropertySymbols(value)) if (Object.prototype.propertyIsEnumerable.call(value, symbol)) keys.push(symbol);
  return keys;
}

function braces(name, keys, items) {
  return { label: '', open: name ? `${name} {` : '{', close: '}', keys, items, list: undefined };
}

function brackets(name, keys, items, list) {
  return { label: '', open: name ? `${name} [` : '[', close: ']', keys, items, list };
}

function labelled(label, keys, style) {
  return { label, open: '{', close: '}', keys, items: undefined, list: undefined, style };
}

/** Shows up to maxArrayLength of the `count` things that `iterable` gives. */
function limited(printer, iterable, count, show) {
  const entries = [];
  for (const item of iterable) {
    if (entries.length >= printer.options.maxArrayLength) break;
    entries.push(show(item));
  }
  if (count > entries.length) entries.push(more(count - entries.length));
  return entries;
}

/** Goes on from the first hole, at `index`, without visiting every hole. */
function sparseItems(printer, array, depth, entries, index) {
  const most = printer.options.maxArrayLength;
  const present = Object.keys(array).filter((key) => `${key >>> 0}` === key && key >= index);
  for (const next of [...present.map(Number), array.length]) {
    if (next > index && entries.length < most) {
      entries.push(printer.options.stylize(`<${plural(next - index, 'empty item')}>`, 'undefined'));
      index = next;
    }
    if (index === array.length || entries.length >= most) break;
    entries.push(printer.slot(array, Object.getOwnPropertyDescriptor(array, index++), depth, 2));
  }
  if (index < array.length) entries.push(more(array.length - index));
  return entries;
}

function arrayItems(printer, array, depth) {
  const shown = Math.min(array.length, Math.max(printer.options.maxArrayLength, 0));
  const entries = [];
  for (let i = 0; i < shown; i++) {
    const descriptor = Object.getOwnPropertyDescriptor(array, i);
    if (!descriptor) return sparseItems(printer, array, depth, entries, i);
    entries.push(printer.slot(array, descriptor, depth, 2));
  }
  if (shown < array.length) entries.push(more(array.length - shown));
  return entries;
}

function arrayShape({ printer, value, names, depth }) {
  const name = names.className === 'Array' && !names.tag ? '' : title(names, 'Array', `(${value.length})`);
  const items = value.length ? () => arrayItems(printer, value, depth) : undefined;
  return brackets(name, namedKeys(value, printer.options.showHidden), items, value);
}

function typedArrayShape({ printer, value, names, depth, kind }) {
  const { options } = printer;
  const prototype = Object.getPrototypeOf(Uint8Array.prototype);
  const length = getter(prototype, 'length', value);
  const items = () => {
    const entries = limited(printer, prototype.values.call(value), length, (item) => showPrimitive(item, options, 0));
    if (!options.showHidden) return entries;
    for (const key of ['BYTES_PER_ELEMENT', 'length', 'byteLength', 'byteOffset']) entries.push(`[${key}]: ${printer.nested(value[key], depth)}`);
    const size = printer.nested(value.buffer.byteLength, depth);
    return [...entries, `[buffer]: ${classOf(value.buffer)} { [byteLength]: ${size} }`];
  };
  return brackets(title(names, kind, `(${length})`), namedKeys(value, options.showHidden), length || options.showHidden ? items : undefined, value);
}

function collectionShape({ printer, value, names, depth, kind, keys }) {
  const { prototype } = kind === 'Map' ? Map : Set;
  const size = getter(prototype, 'size', value);
  const show = kind === 'Map' ? ([key, item]) => `${printer.nested(key, depth)} => ${printer.nested(item, depth)}` : (item) => printer.nested(item, depth);
  const items = () => limited(printer, prototype[Symbol.iterator].call(value), size, show);
  return braces(title(names, kind, `(${size})`), keys, size ? items : undefined);
}

function iteratorShape({ printer, value, names, depth, kind, keys }) {
  const [pairs, rest] = peekIterator(value);
  const name = names.tag && names.tag !== kind ? `[${names.tag}] [${kind}]` : `[${kind}]`;
  const show = (item) => (pairs ? printer.pair(item, depth, '[', 2) : printer.nested(item, depth));
  return braces(pairs ? name.replace(/Iterator]$/, 'Entries]') : name, keys, () => limited(printer, rest, rest.length, show));
}

function bytesText(buffer, { maxArrayLength, stylize }) {
  if (buffer.detached) return stylize('(detached)', 'special');
  const bytes = new Uint8Array(buffer);
  const shown = Array.from(bytes.subarray(0, Math.max(maxArrayLength, 0)), (byte) => byte.toString(16).padStart(2, '0'));
  const rest = bytes.length > shown.length ? ` ... ${plural(bytes.length - shown.length, 'more byte')}` : '';
  return `${stylize('[Uint8Contents]', 'special')}: <${shown.join(' ')}${rest}>`;
}

function bufferShape({ printer, value, names, kind, keys }) {
  return braces(title(names, kind), ['byteLength', ...keys], () => [bytesText(value, printer.options)]);
}

function promiseShape({ printer, value, names, depth, keys }) {
  const { stylize } = printer.options;
  return braces(title(names, 'Promise'), keys, () => {
    const [state, result] = promiseState(value);
    if (state === 'pending') return [stylize('<pending>', 'special')];
    return [(state === 'rejected' ? `${stylize('<rejected>', 'special')} ` : '') + printer.nested(result, depth)];
  });
}

function classLabel(value, { className, tag }) {
  let label = `[class ${(Object.hasOwn(value, 'name') && value.name) || '(anonymous)'}`;
  if (className !== 'Function' && className !== null) label += ` [${className}]`;
  if (tag) label += ` [${tag}]`;
  const parent = className === null ? '[null prototype]' : Object.getPrototypeOf(value).name;
  return parent ? `${label} extends ${parent}]` : `${label}]`;
}

function functionShape({ value, names, kind, keys }) {
  // Only a class has a `prototype` that cannot be assigned, the engine's own constructors aside.
  const fixedPrototype = Object.getOwnPropertyDescriptor(value, 'prototype')?.writable === false;
  if (fixedPrototype && /^class\b/.test(Function.prototype.toString.call(value))) return labelled(classLabel(value, names), keys, 'special');
  const { className, tag } = names;
  const name = typeof value.name === 'string' ? value.name : require('inspect').inspect(value.name);
  let label = `[${kind}${className === null ? ' (null prototype)' : ''}${name ? `: ${name}` : ' (anonymous)'}]`;
  if (className !== null && className !== kind) label += ` ${className}`;
  return labelled(tag ? `${label} [${tag}]` : label, keys, 'special');
}

function boxShape({ printer, value, names: { className, tag }, kind, keys }) {
  const primitive = { Number, String, Boolean, Symbol, BigInt }[kind].prototype.valueOf.call(value);
  const subclass = className === kind ? '' : ` (${className ?? 'null prototype'})`;
  const text = showPrimitive(primitive, { ...printer.options, stylize: plain }, printer.indent);
  return labelled(`[${kind}${subclass}: ${text}]${tag ? ` [${tag}]` : ''}`, kind === 'String' ? keys.slice(primitive.length) : keys, kind.toLowerCase());
}

function named(text, { names, kind, keys }) {
  const name = title(names, kind);
  return labelled(name === kind ? text : `${name} ${text}`, keys, kind.toLowerCase());
}

function errorShape({ printer, value, names, depth, keys }) {
  return labelled(require('inspect/errors').errorLabel(value, names, keys, printer, depth), keys);
}

function weakShape({ printer, names, kind, keys }) {
  return braces(title(names, kind), keys, () => [printer.options.stylize('<items unknown>', 'special')]);
}

function objectShape(subject) {
  const { value, names, kind, keys } = subject;
  if (names.className !== 'Object' && isInstance(value, Error)) return errorShape(subject);
  if (names.className === 'Object' && !names.tag) return braces(kind === 'Arguments' ? '[Arguments]' : '', keys);
  return braces(title(names, names.tag === 'Module' ? 'Module' : 'Object'), keys);
}

const SHAPES = {
  __proto__: null,
  Map: collectionShape,
  Set: collectionShape,
  'Map Iterator': iteratorShape,
  'Set Iterator': iteratorShape,
  WeakMap: weakShape,
  WeakSet: weakShape,
  ArrayBuffer: bufferShape,
  SharedArrayBuffer: bufferShape,
  DataView: ({ names, keys }) => braces(title(names, 'DataView'), ['byteLength', 'byteOffset', 'buffer', ...keys]),
  Promise: promiseShape,
  Error: errorShape,
  Number: boxShape,
  String: boxShape,
  Boolean: boxShape,
  Symbol: boxShape,
  BigInt: boxShape,
  Date: (subject) => named(Number.isNaN(Date.prototype.getTime.call(subject.value)) ? 'Invalid Date' : Date.prototype.toISOString.call(subject.value), subject),
  RegExp: (subject) => named(RegExp.prototype.toString.call(subject.names.className === null ? new RegExp(subject.value) : subject.value), subject),
};

function shapeOf(printer, value, kind, names, depth) {
  const subject = { printer, value, kind, names, depth, keys: undefined };
  const iterable = kind !== 'Object' && (names.className === null || Symbol.iterator in value);
  if (iterable && kind.endsWith('Array')) return kind === 'Array' ? arrayShape(subject) : typedArrayShape(subject);
  subject.keys = ownKeys(value, printer.options.showHidden);
  if (typeof value === 'function') return functionShape(subject.kind.endsWith('Function') ? subject : { ...subject, kind: 'Function' });
  return ((names.className !== 'Object' || iterable ? SHAPES[kind] : undefined) ?? objectShape)(subject);
}

module.exports = { shapeOf };
