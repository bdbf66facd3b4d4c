// Walks a value for one call of inspect(), keeping track of depth, indentation and cycles.

const { classOf, proxyParts } = binding('inspect');
const { joinEntries } = require('inspect/layout');
const { constructorName, isBuiltIn, tagOf, title } = require('inspect/names');
const { escapeControls, quote, showPrimitive } = require('inspect/primitives');
const { shapeOf } = require('inspect/shapes');

const CUSTOM = Symbol.for('nodejs.util.inspect.custom');
const BARE_KEY = /^[A-Za-z_]\w*$/;
const PROTOTYPES_SHOWN = 3;
// Past this much text, what is left is shown without its insides.
const MOST_CHARACTERS = 2 ** 27;
const DEEPEST = 1000;

const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function';

class Printer {
  constructor(options, inspect) {
    this.options = options;
    this.inspect = inspect;
    this.depthLimit = options.depth === null ? Infinity : (options.depth ?? Infinity);
    this.indent = 0;
    this.ancestors = [];
    this.cycleNumbers = undefined;
    this.lastOpenedDepth = 0;
    this.written = 0;
  }

  print(value, depth) {
    if (!isObject(value)) return showPrimitive(value, this.options, this.indent);
    const kind = classOf(value);
    if (kind === 'Proxy') return this.proxy(value, depth);
    return this.custom(value, value, depth) ?? this.object(value, kind, depth);
  }

  /** Prints a value that lies within an object at `depth`. */
  nested(value, depth, step = 2) {
    this.indent += step;
    const text = this.print(value, depth + 1);
    this.indent -= step;
    return text;
  }

  within(value, action) {
    this.ancestors.push(value);
    const result = action();
    this.ancestors.pop();
    return result;
  }

  indented(text) {
    return this.indent ? text.replaceAll('\n', `\n${' '.repeat(this.indent)}`) : text;
  }

  special(text) {
    return this.options.stylize(text, 'special');
  }

  /** Two values in square brackets, which are themselves indented by `step`. */
  pair(items, depth, open, step) {
    const entries = items.map((item) => this.nested(item, depth));
    return joinEntries(entries, { label: '', open, close: ']' }, this.options, this.indent + step, this.lastOpenedDepth - depth - (step ? 0 : 1));
  }

  proxy(proxy, depth) {
    const parts = proxyParts(proxy);
    if (!parts) return this.special('<Revoked Proxy>');
    if (this.options.showProxy) return depth > this.depthLimit ? this.special('Proxy [Array]') : this.pair(parts, depth, 'Proxy [', 0);
    const [target] = parts;
    const custom = classOf(target) === 'Proxy' ? undefined : this.custom(target, proxy, depth);
    return custom ?? this.special('Proxy(') + this.print(target, depth) + this.special(')');
  }

  /** What the value's own inspect method makes of it, if it has one. */
  custom(value, receiver, depth) {
    const method = this.options.customInspect ? value[CUSTOM] : undefined;
    if (typeof method !== 'function' || method === this.inspect) return undefined;
    if (Object.getOwnPropertyDescriptor(value, 'constructor')?.value?.prototype === value) return undefined;
    const left = this.options.depth === null ? null : this.options.depth - depth;
    const result = method.call(receiver, left, { ...this.options }, this.inspect);
    if (result === receiver) return undefined;
    return typeof result === 'object' ? this.print(result, depth) : this.indented(String(result));
  }

  namesOf(value, kind, depth) {
    let className = constructorName(value);
    if (className === undefined) {
      const prototype = Object.getPrototypeOf(value);
      const options = { ...this.options, customInspect: false, depth: -1 };
      if (prototype === null) className = null;
      else className = `${kind} <${depth > this.depthLimit ? 'Complex prototype' : (constructorName(prototype) ?? this.inspect(prototype, options))}>`;
    }
    return { className, tag: tagOf(value, className, this.options.showHidden) };
  }

  object(value, kind, depth) {
    if (this.ancestors.includes(value)) {
      this.cycleNumbers ??= new Map();
      if (!this.cycleNumbers.has(value)) this.cycleNumbers.set(value, this.cycleNumbers.size + 1);
      return this.special(`[Circular *${this.cycleNumbers.get(value)}]`);
    }
    const names = this.namesOf(value, kind, depth);
    const shape = shapeOf(this, value, kind, names, depth);
    const tooDeep = depth > this.depthLimit || this.written > MOST_CHARACTERS;
    const inherited = this.options.showHidden && !tooDeep ? this.inheritedEntries(value, depth) : [];
    if ((!shape.items && !shape.keys.length && !inherited.length) || (tooDeep && kind === 'RegExp')) {
      if (!shape.label) return shape.open + shape.close;
      return shape.style ? this.options.stylize(shape.label, shape.style) : shape.label;
    }
    if (tooDeep || depth > DEEPEST) {
      const name = title(names, kind);
      if (!tooDeep) return this.special(`[${name}: Inspection interrupted prematurely. Maximum call stack size exceeded.]`);
      return this.special(names.className === null ? name : `[${name}]`);
    }
    return this.expand(value, shape, inherited, depth);
  }

  expand(value, shape, inherited, depth) {
    const { options } = this;
    this.lastOpenedDepth = depth;
    this.ancestors.push(value);
    const entries = shape.items ? shape.items() : [];
    const unsorted = shape.list ? entries.length : 0;
    for (const key of shape.keys) entries.push(this.property(value, value, key, depth, shape.list !== undefined));
    entries.push(...inherited);
    this.ancestors.pop();

    const number = this.cycleNumbers?.get(value);
    if (number) {
      const mark = this.special(`<ref *${number}>`);
      if (options.compact === true) shape.open = `${mark} ${shape.open}`;
      else shape.label = shape.label ? `${mark} ${shape.label}` : mark;
    }
    if (options.sorted) entries.push(...entries.splice(unsorted).sort(options.sorted === true ? undefined : options.sorted));
    const before = this.written;
    const text = joinEntries(entries, shape, options, this.indent, this.lastOpenedDepth - depth);
    if (this.lastOpenedDepth === depth) this.written = before + text.length;
    return text;
  }

  /** With showHidden: what the script's own prototypes give to the object, methods aside. */
  inheritedEntries(value, depth) {
    const entries = [];
    const hidden = new Set(['constructor', ...Reflect.ownKeys(value)]);
    let prototype = Object.getPrototypeOf(value);
    for (let level = 0; prototype !== null && level < PROTOTYPES_SHOWN; level++, prototype = Object.getPrototypeOf(prototype)) {
      const constructor = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
      if (typeof constructor === 'function' && isBuiltIn(constructor)) break;
      for (const key of Reflect.ownKeys(prototype)) {
        if (!hidden.has(key) && typeof Object.getOwnPropertyDescriptor(prototype, key).value !== 'function') {
          const entry = this.within(value, () => this.property(value, prototype, key, depth, false));
          entries.push(this.options.colors ? `\x1b[2m${entry}\x1b[22m` : entry);
        }
        hidden.add(key);
      }
    }
    return entries;
  }

  property(receiver, owner, key, depth, inList) {
    const { options } = this;
    const descriptor = Object.getOwnPropertyDescriptor(owner, key) ?? { value: owner[key], enumerable: false };
    const tight = options.compact === true && !inList;
    const text = this.slot(receiver, descriptor, depth, tight ? 3 : 2);
    const ownLine = tight && descriptor.value !== undefined && require('inspect/width').textWidth(text) > options.breakLength;

    let name;
    if (typeof key === 'symbol') name = options.stylize(escapeControls(key.toString()), 'symbol');
    else if (key === '__proto__') name = "['__proto__']";
    else name = BARE_KEY.test(key) ? options.stylize(key, 'name') : options.stylize(quote(key), 'string');
    if (!descriptor.enumerable) name = `[${name}]`;
    return ownLine ? `${name}:\n${' '.repeat(this.indent + 3)}${text}` : `${name}: ${text}`;
  }

  /** The value of a property, or what stands for its accessors. */
  slot(receiver, { value, get, set }, depth, step) {
    if (!get) return set ? this.special('[Setter]') : this.nested(value, depth, step);
    const name = set ? 'Getter/Setter' : 'Getter';
    const { getters } = this.options;
    if (getters !== true && getters !== (set ? 'set' : 'get')) return this.special(`[${name}]`);
    let result;
    try {
      result = get.call(receiver);
    } catch (error) {
      return `${this.special(`[${name}:`)} <Inspection threw (${this.nested(error, depth)})>${this.special(']')}`;
    }
    const text = this.nested(result, depth);
    return isObject(result) ? `${this.special(`[${name}]`)} ${text}` : `${this.special(`[${name}:`)} ${text}${this.special(']')}`;
  }
}

module.exports = { Printer, CUSTOM };
