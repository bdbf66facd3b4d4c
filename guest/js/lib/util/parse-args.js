// util.parseArgs.

const { checkType, coded, wrongType, wrongValue } = require('errors');

const refusal = (kind, message) => coded(TypeError, `ERR_PARSE_ARGS_${kind}`, message);
const looksLikeOption = (word) => word.length > 1 && word[0] === '-';

function checkOptions(options) {
  for (const [name, option] of Object.entries(checkType(options, 'options', 'object'))) {
    const { type, short, multiple, default: fallback } = checkType(option, `options.${name}`, 'object');
    if (type !== 'string' && type !== 'boolean') throw wrongType(`options.${name}.type`, "('string|boolean')", type);
    if (short !== undefined && checkType(short, `options.${name}.short`, 'string').length !== 1) {
      throw wrongValue(`options.${name}.short`, short, 'must be a single character');
    }
    if (fallback === undefined) continue;
    if (!multiple) checkType(fallback, `options.${name}.default`, type);
    else if (!Array.isArray(fallback)) throw wrongType(`options.${name}.default`, 'an instance of Array', fallback);
  }
}

function tokenize(args, options) {
  const tokens = [];
  const takesValue = (name) => options[name]?.type === 'string';
  let next = 0;

  function addOption(index, name, rawName, inline) {
    const value = inline ?? (takesValue(name) && next < args.length ? args[next++] : undefined);
    tokens.push({ kind: 'option', name, rawName, index, value, inlineValue: value === undefined ? undefined : inline !== undefined });
  }

  function addLetters(index, word) {
    for (let at = 1; at < word.length; at++) {
      const name = Object.keys(options).find((long) => options[long].short === word[at]) ?? word[at];
      const rest = takesValue(name) ? word.slice(at + 1) : '';
      addOption(index, name, `-${word[at]}`, rest || undefined);
      if (rest) break;
    }
  }

  for (let ended = false; next < args.length; ) {
    const index = next++;
    const word = args[index];
    if (ended || !looksLikeOption(word)) {
      tokens.push({ kind: 'positional', index, value: word });
    } else if (word === '--') {
      tokens.push({ kind: 'option-terminator', index });
      ended = true;
    } else if (word[1] === '-') {
      const equals = word.indexOf('=', 3);
      const rawName = equals < 0 ? word : word.slice(0, equals);
      addOption(index, rawName.slice(2), rawName, equals < 0 ? undefined : word.slice(equals + 1));
    } else {
      addLetters(index, word);
    }
  }
  return tokens;
}

function checkUse({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw refusal('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`);
  }
  const spelling = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type === 'boolean') {
    if (value !== undefined) throw refusal('INVALID_OPTION_VALUE', `Option '${spelling}' does not take an argument`);
  } else if (value === undefined) {
    throw refusal('INVALID_OPTION_VALUE', `Option '${spelling} <value>' argument missing`);
  } else if (!inlineValue && looksLikeOption(value)) {
    const forms = rawName[1] === '-' ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    const lines = [`Option '${rawName}' argument is ambiguous.`, `Did you forget to specify the option argument for '${rawName}'?`];
    throw refusal('INVALID_OPTION_VALUE', `${lines.join('\n')}\nTo specify an option argument starting with a dash use ${forms}.`);
  }
}

module.exports = function parseArgs(config = {}) {
  const evaluating = process.execArgv.some((word) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(word));
  const { args = process.argv.slice(evaluating ? 1 : 2), strict = true, allowPositionals = !strict, allowNegative = false } = config;
  if (!Array.isArray(args)) throw wrongType('args', 'an instance of Array', args);
  checkOptions(config.options ?? {});
  const options = { __proto__: null, ...config.options };
  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];

  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals) throw refusal('UNEXPECTED_POSITIONAL', `Unexpected argument '${token.value}'. This command does not take positional arguments`);
      positionals.push(token.value);
    } else if (token.kind === 'option') {
      const negated = allowNegative && token.value === undefined && token.name.startsWith('no-') && options[token.name.slice(3)]?.type !== 'string';
      if (negated) token.name = token.name.slice(3);
      if (strict) checkUse(token, options[token.name], allowPositionals);
      const value = token.value ?? !negated;
      if (options[token.name]?.multiple) (values[token.name] ??= []).push(value);
      else if (token.name !== '__proto__') values[token.name] = value;
    }
  }
  for (const name in options) if (options[name].default !== undefined) values[name] ??= options[name].default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
};
