// What the model may send.
import { jsonSchema, type JSONSchema7, type Schema } from 'ai';
import type { Ask, CodeInput } from './types.js';

const SCRIPT = {
  code: { type: 'string', description: 'The script.' },
  lang: { type: 'string', enum: ['js', 'sh'], description: '"js", the default, for JavaScript or TypeScript; "sh" for bash.' },
} satisfies JSONSchema7['properties'];

const ASK: JSONSchema7 = {
  type: 'array',
  description: 'Only in place of code, when a paused script tells you to: the calls to put to a person.',
  items: {
    type: 'object',
    properties: { id: { type: 'string' }, tool: { type: 'string' }, args: { type: 'string' } },
    required: ['id', 'tool', 'args'],
    additionalProperties: false,
  },
};

function readAsk(given: unknown): Ask {
  const { id, tool, args } = Object(given) as Record<string, unknown>;
  if (typeof id === 'string' && typeof tool === 'string' && typeof args === 'string') return { id, tool, args };
  throw new TypeError('each item of ask needs the strings id, tool and args, as the paused script gave them');
}

/** Some models fill in every field, with null or an empty value for those that they do not mean. */
function read(given: unknown): CodeInput {
  const { code, lang, ask, ...rest } = Object(given) as Record<string, unknown>;
  const usage = 'send {"code": "...", "lang": "js" or "sh"}';
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw new TypeError(`there is no field "${unknown}"; ${usage}`);
  if (ask != null && !Array.isArray(ask)) throw new TypeError('ask must be a list');
  if (ask && !code) return { ask: ask.map(readAsk) };
  if (ask?.length) throw new TypeError('send code or ask, not both');
  if (typeof code !== 'string') throw new TypeError(`code must be a string; ${usage}`);
  if (lang == null) return { code };
  if (lang === 'js' || lang === 'sh') return { code, lang };
  throw new TypeError(`there is no language ${JSON.stringify(lang)}; ${usage}`);
}

export function inputSchema(showsAsk: boolean): Schema<CodeInput> {
  const fields = showsAsk ? { properties: { ...SCRIPT, ask: ASK } } : { properties: SCRIPT, required: ['code'] };
  return jsonSchema<CodeInput>(
    { type: 'object', ...fields, additionalProperties: false },
    {
      validate(given) {
        try {
          return { success: true, value: read(given) };
        } catch (error) {
          return { success: false, error: error as Error };
        }
      },
    },
  );
}
