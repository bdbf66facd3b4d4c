// A language model for the AI SDK that says what it is told to.

const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
let lastCall = 0;

/** The text of the latest tool results in a prompt. */
export function resultsIn(prompt) {
  const parts = prompt.findLast((message) => message.role === 'tool')?.content ?? [];
  return parts.filter((part) => part.type === 'tool-result').map(({ output }) => output.value ?? output.reason ?? output.type);
}

/** Does as the text of a paused script says. */
export const askAsTold = (prompt) => JSON.parse(/^\{"ask":.*$/m.exec(resultsIn(prompt)[0])[0]);

/**
 * Each turn is a script, an input for the tool `run_code`, a list of those, or a function from the prompt to one.
 * Once they are used up, it answers with the latest results.
 */
export function scripted(...turns) {
  const requests = [];
  function respond(request) {
    requests.push(request);
    const turn = turns.shift();
    const inputs = [(typeof turn === 'function' ? turn(request.prompt) : turn) ?? []].flat();
    const calls = inputs.map((given) => {
      const { toolCallId = `call_${++lastCall}`, ...input } = typeof given === 'string' ? { code: given } : given;
      return { type: 'tool-call', toolCallId, toolName: 'run_code', input: JSON.stringify(input) };
    });
    const content = calls.length ? calls : [{ type: 'text', text: resultsIn(request.prompt).join('\n') }];
    return { content, finishReason: { unified: calls.length ? 'tool-calls' : 'stop' }, usage: USAGE, warnings: [] };
  }
  const streamed = (part) =>
    part.type === 'text' ? [{ type: 'text-start', id: 't' }, { type: 'text-delta', id: 't', delta: part.text }, { type: 'text-end', id: 't' }] : [part];
  return {
    specificationVersion: 'v3',
    provider: 'scripted',
    modelId: 'scripted',
    supportedUrls: {},
    requests,
    doGenerate: async (request) => respond(request),
    async doStream(request) {
      const { content, finishReason, usage } = respond(request);
      return { stream: ReadableStream.from([...content.flatMap(streamed), { type: 'finish', finishReason, usage }]) };
    },
  };
}
