// The text that stands for an error: its stack, under the name of its class.

const { isInstance, title } = require('inspect/names');

const FRAME = '\n    at';

function read(error, key) {
  try {
    return error[key];
  } catch {
    return undefined;
  }
}

function headline(error) {
  try {
    return Error.prototype.toString.call(error);
  } catch {
    return Object.prototype.toString.call(error);
  }
}

function stackOf(error, printer, depth) {
  const stack = read(error, 'stack');
  if (!stack) return headline(error);
  if (typeof stack !== 'string') return `${headline(error)}\n    ${printer.within(error, () => printer.nested(stack, depth, 4))}`;
  // A DOMException's stack is frames alone.
  return stack.startsWith(FRAME.slice(1)) ? `${headline(error)}\n${stack.trimEnd()}` : stack;
}

/** A subclass that sets no `name` still has "Error" at the top of its stack. */
function withClassName(stack, name, names) {
  if (names.className === null) {
    const [written = 'Error'] = /^\w*Error\b/.exec(stack) ?? [];
    return stack.replace(written, () => title(names, written));
  }
  if (typeof name !== 'string' || !name.endsWith('Error') || !stack.startsWith(name)) return stack;
  if (!['', ':', '\n'].includes(stack.charAt(name.length))) return stack;
  const actual = title(names, 'Error');
  return (actual.includes(name) ? actual : `${actual} [${name}]`) + stack.slice(name.length);
}

/** Leaves out a run of more than three frames that the cause's stack will show too. */
function withoutSharedFrames(frames, causeStack) {
  const theirs = causeStack.split('\n');
  for (let start = 0; start < frames.length; start++) {
    const match = theirs.indexOf(frames[start]);
    if (match < 0) continue;
    let run = 1;
    while (start + run < frames.length && frames[start + run] === theirs[match + run]) run++;
    if (run > 3) return frames.toSpliced(start + 1, run - 2, `    ... ${run - 2} lines matching cause stack trace ...`);
  }
  return frames;
}

/** Changes `keys`: what the text says already goes, and the hidden properties that matter come. */
function errorLabel(error, names, keys, printer, depth) {
  let text = stackOf(error, printer, depth);
  if (!printer.options.showHidden) {
    for (const key of ['name', 'message', 'stack']) {
      const value = read(error, key);
      const said = typeof value !== 'string' || text.includes(value);
      if (said && keys.includes(key)) keys.splice(keys.indexOf(key), 1);
    }
  }
  const show = (key) => keys.includes(key) || keys.push(key);
  if (Object.hasOwn(error, 'cause')) show('cause');
  if (Object.hasOwn(error, 'errors') && Array.isArray(read(error, 'errors'))) show('errors');
  if (isInstance(error, SuppressedError)) ['error', 'suppressed'].forEach(show);

  text = withClassName(text, read(error, 'name'), names);
  const message = read(error, 'message');
  const messageAt = typeof message === 'string' && message ? text.indexOf(message) : -1;
  const framesAt = text.indexOf(FRAME, messageAt > 0 ? messageAt + message.length : 0);
  const cause = read(error, 'cause');
  if (framesAt < 0) {
    text = `[${text}]`;
  } else if (isInstance(cause, Error) && typeof read(cause, 'stack') === 'string') {
    text = [text.slice(0, framesAt), ...withoutSharedFrames(text.slice(framesAt + 1).split('\n'), cause.stack)].join('\n');
  }
  return printer.indented(text);
}

module.exports = { errorLabel };
