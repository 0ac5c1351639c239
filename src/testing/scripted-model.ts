import type { ChatModel, ModelReply, ModelRequest, Usage } from '../index';
import { toToolCall } from '../messages/tool-call';

/** One reply of a scripted model. */
export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  /** `args` may be JSON text, broken on purpose. Ids default to `call_1`, `call_2`, and so on. */
  calls?: readonly { name: string; args?: unknown; id?: string }[];
  /** Default: `'tool_calls'` with calls, and `'stop'` without. */
  finish?: ModelReply['finish'];
  usage?: Partial<Usage>;
}

type Reply = string | ScriptedReply | Error;

/** A text to answer with, a reply, an error to throw, or a function that makes one of these from the request. */
export type ScriptStep = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export interface ScriptedModel extends ChatModel {
  /** What the model was asked, in order. */
  readonly requests: ModelRequest[];
  /** Throws if a step was not used, or if the model was asked past its last step. */
  assertDone(): void;
}

/**
 * A model that plays a script, one step for each request. A function in place of the list answers every request.
 *
 * @example scriptedModel([{ calls: [{ name: 'get_weather', args: { city: 'Oslo' } }] }, 'It is sunny.'])
 */
export function scriptedModel(script: readonly ScriptStep[] | Extract<ScriptStep, CallableFunction>): ScriptedModel {
  const requests: ModelRequest[] = [];
  let callCount = 0;
  const mismatch = (): Error =>
    new Error(`The scripted model has ${script.length} step(s), but was asked ${requests.length} time(s).`);

  return {
    requests,
    info: { provider: 'scripted', model: 'scripted' },

    async generate(request): Promise<ModelReply> {
      request.signal?.throwIfAborted();
      const count = requests.push({ ...request, messages: [...request.messages] });
      const step = typeof script === 'function' ? script : script[count - 1];
      if (step === undefined) throw mismatch();
      const made = typeof step === 'function' ? await step(request) : step;
      if (typeof made !== 'string' && 'stack' in made) throw made;

      const reply = (typeof made === 'string' ? { text: made } : made) as ScriptedReply;
      const { text = '', reasoning, calls = [], usage, finish = calls.length > 0 ? 'tool_calls' : 'stop' } = reply;
      if (request.onDelta) {
        if (reasoning) await request.onDelta({ type: 'reasoning', text: reasoning });
        for (const word of text.match(/\S+\s*|\s+/g) ?? []) await request.onDelta({ type: 'text', text: word });
      }
      const toolCalls = calls.map((call) => toToolCall({ ...call, id: call.id ?? `call_${++callCount}` }));
      const extras = { ...(reasoning && { reasoning }), ...(toolCalls.length > 0 && { toolCalls }) };
      return { message: { role: 'assistant', content: text, ...extras }, usage, finish };
    },

    assertDone(): void {
      if (typeof script !== 'function' && requests.length !== script.length) throw mismatch();
    },
  };
}
