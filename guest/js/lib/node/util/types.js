// node:util/types.

const { classOf } = binding('inspect');

// The engine's classes that each test accepts.
const CLASSES = {
  isArgumentsObject: ['Arguments'],
  isAsyncFunction: ['AsyncFunction', 'AsyncGeneratorFunction'],
  isGeneratorFunction: ['GeneratorFunction', 'AsyncGeneratorFunction'],
  isGeneratorObject: ['Generator', 'AsyncGenerator'],
  isMapIterator: ['Map Iterator'],
  isSetIterator: ['Set Iterator'],
  isNativeError: ['Error', 'DOMException'],
  isAnyArrayBuffer: ['ArrayBuffer', 'SharedArrayBuffer'],
  isBoxedPrimitive: ['BigInt', 'Boolean', 'Number', 'String', 'Symbol'],
  isExternal: [],
};
for (const name of CLASSES.isBoxedPrimitive) CLASSES[`is${name}Object`] = [name];
for (const name of [...CLASSES.isAnyArrayBuffer, 'DataView', 'Date', 'Map', 'Promise', 'Proxy', 'RegExp', 'Set', 'WeakMap', 'WeakSet']) CLASSES[`is${name}`] = [name];
for (const name of ['Uint8', 'Uint8Clamped', 'Uint16', 'Uint32', 'Int8', 'Int16', 'Int32', 'Float16', 'Float32', 'Float64', 'BigInt64', 'BigUint64']) {
  CLASSES[`is${name}Array`] = [`${name}Array`];
}

for (const [test, classes] of Object.entries(CLASSES)) exports[test] = (value) => classes.includes(classOf(value));

const tagged = (value, tag) => classOf(value) === 'Object' && value[Symbol.toStringTag] === tag;
exports.isArrayBufferView = (value) => ArrayBuffer.isView(value);
exports.isTypedArray = (value) => ArrayBuffer.isView(value) && classOf(value) !== 'DataView';
exports.isModuleNamespaceObject = (value) => tagged(value, 'Module') && Object.getPrototypeOf(value) === null && !Object.isExtensible(value);
exports.isKeyObject = (value) => tagged(value, 'KeyObject');
exports.isCryptoKey = (value) => tagged(value, 'CryptoKey');
