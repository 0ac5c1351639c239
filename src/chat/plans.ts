import { isDeepStrictEqual } from 'node:util';
import { ToolException } from '../index';
import type { AgentEvent, Content, Decision, RunOptions } from '../index';
import type { Action } from './format';
import { emptyReply } from './history';
import type { Reply } from './history';
import { noThread, Refusal } from './refusal';
import { readThread } from './session';
import type { ChatThread, Session } from './session';

/** How a request is answered. With neither `follows` nor `run`, the browser only gets the reply as it is stored. */
export interface Plan {
  /** What there is of the reply before the run. */
  reply: Reply;
  /** A run is under way. `run` then finishes it, should its process have died. */
  follows?: true;
  run?(): AsyncIterable<AgentEvent<object>>;
}

type ActionOf<Type> = Extract<Action, { type: Type }>;

/** Holds a request against the stored thread, and refuses it or says what to do. */
export async function planFor(session: Session, action: Action): Promise<Plan> {
  const thread = await readThread(session);
  if (action.type === 'send') return send(session, thread, action);
  if (action.type === 'regenerate') return regenerate(session, thread, action);
  if (!thread) throw noThread();
  return answer(session, thread, action);
}

/** For a request that has been carried out before, or that only wants to see. */
export function unchanged(session: Session, { status, turns }: ChatThread, reply: Reply): Plan {
  if (status !== 'running' || reply !== turns.at(-1)!.reply) return { reply };
  return { reply, follows: true, run: () => session.agent.streamResume(session.threadId, runOptions(session)) };
}

function send(session: Session, thread: ChatThread | null, { messageId, content, isEdit }: ActionOf<'send'>): Plan {
  const turn = thread?.turns.find(({ message }) => message?.id === messageId);
  if (!thread || !turn) {
    if (thread?.messages.some((message) => 'id' in message && message.id === messageId)) throw idTaken();
    return newTurn(session, messageId, content);
  }
  const isSame = isDeepStrictEqual(turn.message!.content, content);
  const isLast = turn === thread.turns.at(-1);
  if (isEdit && !(isSame && isLast)) return newTurn(session, messageId, content, messageId);
  if (!isSame) throw idTaken();
  if (!isLast || thread.status !== 'failed') return unchanged(session, thread, turn.reply);
  return { reply: turn.reply, run: () => session.agent.streamResume(session.threadId, runOptions(session)) };
}

function newTurn(session: Session, messageId: string, content: Content, replaces?: string): Plan {
  const { agent, threadId } = session;
  const options = { ...runOptions(session), threadId, messageId, replaces };
  return { reply: emptyReply(messageId), run: () => agent.stream({ messages: [{ role: 'user', content }] }, options) };
}

async function regenerate(session: Session, thread: ChatThread | null, action: ActionOf<'regenerate'>): Promise<Plan> {
  const { agent, threadId, context } = session;
  const { messageId, targetId } = action;
  const index = thread?.turns.findIndex(({ message }) => message?.id === messageId) ?? -1;
  if (!thread || index < 0) {
    if (targetId !== undefined && targetId !== messageId) throw thread ? outOfDate() : noThread();
    // A page's retry, after a request that never arrived.
    return send(session, thread, { type: 'send', messageId, content: action.content(), isEdit: false });
  }
  const { reply } = thread.turns[index];
  if (targetId !== undefined && targetId !== reply.id && targetId !== messageId)
    return unchanged(session, thread, reply);

  const next = thread.turns[index + 1];
  if (next) {
    // A page that means the last answer does not know of the later messages, and must not take them out.
    if (targetId === undefined) throw outOfDate();
    await agent.threads.rewind(threadId, { context, before: next.message!.id! });
    return regenerate(session, await readThread(session), action);
  }
  const options = { ...runOptions(session), unlessCancelled: false };
  if (thread.status === 'failed' || thread.status === 'cancelled') {
    return { reply, run: () => agent.streamResume(threadId, options) };
  }
  if (thread.status !== 'finished') return unchanged(session, thread, reply);

  const kept = reply.steps.findLastIndex(({ calls }) => calls.length > 0) + 1;
  const replaces = reply.steps.slice(kept).at(-1)?.id;
  return {
    reply: { ...emptyReply(messageId, reply.regenerations + 1), steps: reply.steps.slice(0, kept) },
    run: () => agent.streamRegenerate(threadId, { ...options, replaces }),
  };
}

/** Answers to calls that do not wait are passed over: the browser posts every call of the reply that it holds. */
async function answer(session: Session, thread: ChatThread, action: ActionOf<'answer'>): Promise<Plan> {
  const { agent, threadId, context, viewer, options } = session;
  const isNamed = ({ id }: { id: string }): boolean => action.decisions.has(id) || action.results.has(id);
  const replies = thread.turns.map(({ reply }) => reply);
  const reply = replies.findLast(
    ({ id, steps }) => id === action.replyId || steps.some(({ calls }) => calls.some(isNamed)),
  );
  if (!reply) throw outOfDate();

  const answered = thread.pending.filter(({ id, kind }) =>
    (kind === 'approval' ? action.decisions : action.results).has(id),
  );
  if (answered.length === 0) return unchanged(session, thread, reply);
  for (const call of answered) {
    if (!(await viewer.mayAnswer(call))) throw new Refusal(403, `Somebody else must answer the call of ${call.name}.`);
  }

  const by = options.by ? options.by(context) : (await agent.threads.scopeOf(context)).join('/') || undefined;
  const decisions: [string, Decision][] = [];
  const results: [string, unknown][] = [];
  const calls = new Map(reply.steps.flatMap((step) => step.calls).map((call) => [call.id, call]));
  for (const { id, name, kind } of answered) {
    // Shown as answered from the start, so that the page is not asked again meanwhile.
    const call = Object.assign(calls.get(id) ?? {}, { waitsFor: undefined });
    if (kind === 'approval') {
      const decision = { ...action.decisions.get(id)!, by };
      decisions.push([id, decision]);
      Object.assign(call, { decision });
    } else {
      const given = action.results.get(id)!;
      results.push([id, 'error' in given ? new ToolException(given.error) : given.value]);
      const status = 'error' in given ? 'error' : 'success';
      Object.assign(call, { answer: given, result: { role: 'tool', toolCallId: id, name, content: '', status } });
    }
  }
  const answers = { decisions: Object.fromEntries(decisions), results: Object.fromEntries(results) };
  return { reply, run: () => agent.streamResume(threadId, { ...runOptions(session), ...answers }) };
}

/** A second copy of a request waits for the thread, and must not undo a stop that came meanwhile. */
function runOptions({ context, request }: Session): RunOptions<object, object> {
  return { context, detailed: true, unlessCancelled: true, ...(request !== undefined && { request }) };
}

function idTaken(): Refusal {
  return new Refusal(409, 'The conversation has another message with this id.');
}

function outOfDate(): Refusal {
  return new Refusal(409, 'The conversation has changed. Load it again.');
}
