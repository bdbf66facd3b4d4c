// The make-believe shop that scripts act on. Nothing here leaves the page.
import type { Effect, SandboxOptions, Tool } from 'hutch';

const CHARGES = [
  { id: 'ch_1', order: 'A-17', customer: 'ada@example.com', amount: 25 },
  { id: 'ch_2', order: 'A-17', customer: 'ada@example.com', amount: 25 },
  { id: 'ch_3', order: 'B-42', customer: 'lin@example.com', amount: 900 },
  { id: 'ch_4', order: 'B-42', customer: 'lin@example.com', amount: 900 },
  { id: 'ch_5', order: 'C-08', customer: 'omar@example.com', amount: 120 },
  { id: 'ch_6', order: 'C-08', customer: 'omar@example.com', amount: 120 },
  { id: 'ch_7', order: 'D-55', customer: 'ines@example.com', amount: 60 },
];

const FILES = {
  'access.log': ['GET /cart 200', 'POST /pay 500', 'GET /cart 200', 'POST /pay 500', 'GET /help 404', 'POST /login 500', 'POST /pay 500', ''].join('\n'),
  'secrets/api.key': 'not-a-real-key\n',
};

const RATES = 'https://api.example.com/rates';
const TEXT = { type: 'string' };
const DOLLARS = { type: 'number', minimum: 0, description: 'In dollars.' };

const object = (properties: Record<string, object>) => ({ type: 'object', properties, required: Object.keys(properties), additionalProperties: false });

export const TOOLS = {
  'charges.list': {
    description: "Lists the shop's charges.",
    inputSchema: object({}),
    outputSchema: { type: 'array', items: object({ id: TEXT, order: TEXT, customer: TEXT, amount: DOLLARS }) },
    execute: () => CHARGES,
  },
  'charges.refund': {
    description: 'Refunds all or part of a charge.',
    inputSchema: object({ id: TEXT, amount: DOLLARS }),
    outputSchema: TEXT,
    execute({ id, amount }: { id: string; amount: number }) {
      const charge = CHARGES.find((each) => each.id === id);
      if (!charge) throw new Error(`there is no charge ${id}`);
      if (amount > charge.amount) throw new Error(`${id} was for only $${charge.amount}`);
      return `refunded $${amount} to ${charge.customer}`;
    },
  },
  'customers.export': {
    description: "Gives every customer's address.",
    inputSchema: object({}),
    outputSchema: { type: 'array', items: TEXT },
    execute: () => [...new Set(CHARGES.map((charge) => charge.customer))],
  },
  'mail.send': {
    description: 'Sends a mail.',
    inputSchema: object({ to: TEXT, text: TEXT }),
    outputSchema: TEXT,
    execute: ({ to }: { to: string }) => `sent to ${to}`,
  },
} satisfies Record<string, Tool>;

export function optionsFor(policy: string): SandboxOptions {
  return {
    tools: TOOLS,
    policy,
    files: FILES,
    limits: { cpuSeconds: 5, wallSeconds: 60, memoryMb: 128, outputMb: 1, calls: 1000 },
    onEffect(effect: Effect) {
      if (effect.kind !== 'fetch') return;
      if (effect.url === RATES) effect.answer({ USD: 1, EUR: 0.92, GBP: 0.79 });
      else effect.deny(`the playground has no network, and makes believe only ${RATES}`);
    },
  };
}
