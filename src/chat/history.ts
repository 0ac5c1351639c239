import type { AssistantMessage, Thread, ToolMessage, UserMessage } from '../index';
import type { CallDetails } from '../messages/thread-details';

/** One reply of the model with its calls, and nothing hidden yet. */
export interface Step extends Pick<AssistantMessage, 'id' | 'content' | 'reasoning' | 'citations'> {
  calls: CallDetails[];
}

/** All that followed a user's message. A chat shows it as one message. */
export interface Reply {
  id: string;
  /** The id of the user's message, or of its own first message if an imported thread starts with it. */
  turnId: string;
  regenerations: number;
  steps: Step[];
  /** Text after the steps that the model does not see: a direct result, or what it had written when it was stopped. */
  ending?: Step;
}

export interface Turn {
  message?: UserMessage;
  reply: Reply;
}

/** The id is known before the model is asked. Each regeneration has its own, so that asking twice can be noticed. */
export function emptyReply(turnId: string, regenerations = 0): Reply {
  return { id: `${turnId}-reply${regenerations > 0 ? `-${regenerations}` : ''}`, turnId, regenerations, steps: [] };
}

/** A thread that was read with `detailed`, without the system's messages, our corrections and what they took back. */
export function turnsOf({ messages, details }: Thread<object>): Turn[] {
  const turns: Turn[] = [];
  const startTurn = (id: string, message?: UserMessage): Turn => {
    const { regenerations, ending } = details!.turns.get(id) ?? {};
    const reply = emptyReply(id, regenerations);
    if (ending) reply.ending = { content: ending.text, reasoning: ending.reasoning, calls: [] };
    return turns[turns.push({ message, reply }) - 1];
  };
  messages.forEach((message, index) => {
    if (message.role === 'assistant') {
      const resultAt = (place: number): ToolMessage => messages[index + 1 + place] as ToolMessage;
      const calls = details!.calls.get(message.id!) ?? callsOf(message, resultAt);
      const { steps } = (turns.at(-1) ?? startTurn(message.id!)).reply;
      steps.push({ ...message, calls: calls.filter(({ within }) => !within) });
      // A client posts by itself only when all calls of the last step have an answer, which an outer call cannot have yet.
      const inner = calls.filter(({ within }) => within);
      if (inner.length > 0) steps.push({ id: message.id, content: '', calls: inner });
    } else if (message.role === 'user') {
      if (!message.synthetic) startTurn(message.id!, message);
      else if (messages[index - 1]?.role === 'assistant') turns.at(-1)!.reply.steps.pop();
    }
  });
  return turns;
}

/** The calls of a message of which the log holds no more: one that has just been written, or was imported. */
export function callsOf(
  { toolCalls = [] }: AssistantMessage,
  resultAt?: (place: number) => ToolMessage,
): CallDetails[] {
  return toolCalls.map(({ id, name, args }, place) => ({ id, name, args, asked: {}, result: resultAt?.(place) }));
}

export function allSteps({ steps, ending }: Reply): Step[] {
  return ending ? [...steps, ending] : steps;
}
