// The SDK asks for approval only before a tool starts. So a script that waits returns, and the model calls the tool again
// with the waiting calls as its input. That call is what a person approves, and it counts only if it is a true copy.
import type { ModelMessage, ToolApprovalResponse } from 'ai';
import type { Pending } from '../types.js';
import { encode } from '../values.js';
import type { Ask, CodeInput, Run } from './types.js';

export function asksOf(pending: Pending[]): Ask[] {
  return pending.map(({ id, tool, args }) => ({ id, tool, args: encode(args, 'args', true) }));
}

export function sameAsk(one: Ask, other: Ask | undefined): boolean {
  return one.id === other?.id && one.tool === other.tool && one.args === other.args;
}

interface Ruling {
  response: ToolApprovalResponse;
  toolCallId: string;
  asked: Ask[];
  isInLastMessage: boolean;
}

function rulingsIn(messages: ModelMessage[]): Ruling[] {
  const inputs = new Map<string, unknown>();
  const requests = new Map<string, Pick<Ruling, 'toolCallId' | 'asked'>>();
  const rulings: Ruling[] = [];
  for (const [index, { content }] of messages.entries()) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') {
        inputs.set(part.toolCallId, part.input);
      } else if (part.type === 'tool-approval-request') {
        const asked = (inputs.get(part.toolCallId) as CodeInput | null | undefined)?.ask;
        if (Array.isArray(asked)) requests.set(part.approvalId, { toolCallId: part.toolCallId, asked });
      } else if (part.type === 'tool-approval-response') {
        const request = requests.get(part.approvalId);
        if (request) rulings.push({ ...request, response: part, isInLastMessage: index === messages.length - 1 });
      }
    }
  }
  return rulings;
}

/** That the tool was started proves nothing: an application's `toolApproval` overrides the tool's `needsApproval`. */
export function isApproved(run: Run<unknown>, ask: Ask[]): boolean {
  return rulingsIn(run.messages).some(
    ({ response, toolCallId, asked, isInLastMessage }) =>
      isInLastMessage && response.approved && toolCallId === run.toolCallId && ask.every((call, index) => sameAsk(call, asked[index])),
  );
}

/** The reasons, by the ids of the calls. The SDK does not tell a tool that it was refused. */
export function rejectionsIn(messages: ModelMessage[]): Map<string, string | undefined> {
  const refused = rulingsIn(messages).filter(({ response }) => !response.approved);
  return new Map(refused.flatMap(({ asked, response }) => asked.map((ask) => [(Object(ask) as Ask).id, response.reason || undefined] as const)));
}
