import { UsageError } from '../../errors';
import type { Message } from '../../messages/message';
import type { StateValues } from '../../runtime/state';
import type { Conversation } from '../log/conversation';
import { isHalt, isWait } from '../log/records';
import type { Entry, Stop } from '../log/records';
import { isRequest } from '../log/transcript';
import type { Turn } from '../log/turn';
import { answerEntries, notPending, quoted } from './answers';
import { endingOf } from './ending';
import { closeOpenRound } from './halt';
import type { Opening } from './opening';
import type { Run } from './run';
import { changesFor, givenState, openingChanges, replayState } from './state-entries';

/**
 * Writes what a run opens with. For a message that is sent again after later ones it writes nothing, and gives the
 * conversation as it stood when that message had been answered.
 */
export async function begin(run: Run, opening: Opening, runId: string): Promise<Conversation | void> {
  const { conversation } = run;
  if (!opening.messages) return resume(run, opening);
  const seen = seenTurn(conversation, opening);
  if (!seen) return startTurn(run, opening, runId);
  if (seen === conversation.turn) return resume(run, { unlessCancelled: opening.unlessCancelled });
  return conversationAt(run, seen.end ?? seen.position + 1);
}

function seenTurn({ turns, transcript }: Conversation, { messages, messageId, replaces }: Opening): Turn | undefined {
  if (messageId === undefined) return undefined;
  const place = transcript.indexOf(messageId);
  if (place < 0) return undefined;
  const turn = turns.findLast(({ start }) => start <= place)!;
  const contentsOf = (list: readonly Message[]): unknown => JSON.stringify(list.map(({ content }) => content));
  const isSame = turn.input.messageId === messageId && contentsOf(turn.input.messages) === contentsOf(messages!);
  if (isSame && (replaces === undefined || replaces === turn.input.replaces)) return turn;
  // An edit frees the ids that it takes back.
  const replaced = replaces === undefined ? -1 : transcript.indexOf(replaces);
  if (replaced >= 0 && replaced <= place) return undefined;
  throw new UsageError(
    `The thread has the messageId ${quoted(messageId)} already, for another message. Use a new id, or pass it as \`replaces\` too.`,
  );
}

/** Closes what the last run left open, and appends the input. */
async function startTurn(run: Run, opening: Opening, runId: string): Promise<void> {
  const { conversation, journal } = run;
  const { messages = [], messageId, replaces } = opening;
  const given = givenState(run, opening.state);
  if (replaces !== undefined) placeOfRequest(conversation, replaces);
  if (conversation.turn) {
    await replayState(run, given);
    await closeOpenRound(run);
  }
  const rewound = replaces === undefined ? undefined : await rewindTo(run, replaces);
  const changes = openingChanges(run, rewound?.state ?? conversation.state.stored, given);
  const input: Entry = { type: 'input', runId, at: Date.now(), messageId, replaces, messages };
  await journal.append(...(rewound ? [rewound.entry] : []), changes.length > 0 ? { ...input, changes } : input);
}

/** Records the answers, and lifts the stop of a run that has more to do. If one answer is wrong, nothing changes. */
async function resume(run: Run, opening: Opening): Promise<void> {
  const { conversation, journal, environment, agent } = run;
  if (!conversation.turn) {
    const where =
      environment.scope.length > 0 ? " in this scope. Pass the requester's context" : '. Start it with invoke';
    throw new UsageError(`There is no thread ${quoted(environment.config.threadId)} to resume${where}.`);
  }
  if (opening.unlessCancelled && conversation.stop === 'cancelled') {
    throw new DOMException('The run was cancelled.', 'AbortError');
  }
  if (opening.regenerate && opening.replaces !== undefined && conversation.transcript.indexOf(opening.replaces) < 0)
    return;
  const given = givenState(run, opening.state);
  const answers = await answerEntries(run, opening);
  await replayState(run, given);
  const changes = changesFor(run, conversation.state.stored, given);
  const entries: Entry[] = [...(changes.length > 0 ? [{ type: 'state', changes } as const] : []), ...answers];

  const { stop, openRound } = conversation;
  const hasWork =
    answers.length > 0 ||
    (openRound ? openRound.runnable().length > 0 || openRound.unanswered === 0 : !endingOf(conversation, agent));
  // A turn that never came to an answer has none to write again, and simply goes on.
  if (opening.regenerate && stop && !isHalt(stop) && !isWait(stop)) entries.push({ type: 'resume', regenerate: true });
  else if (isHalt(stop) || (stop && hasWork)) entries.push({ type: 'resume' });
  if (entries.length > 0 && !(await journal.append(...entries)) && answers.length > 0) {
    throw notPending(Object.keys({ ...opening.decisions, ...opening.results })[0], run);
  }
}

/** Takes a user message and all after it out of the conversation, and leaves the thread at rest. */
export async function rewind(run: Run, before: string): Promise<void> {
  placeOfRequest(run.conversation, before);
  await replayState(run);
  await closeOpenRound(run);
  const { entry, stop } = await rewindTo(run, before);
  await run.journal.append(entry, { type: 'stop', reason: stop, runId: run.environment.config.runId });
}

async function rewindTo(run: Run, id: string): Promise<{ entry: Entry; state: StateValues; stop: Stop }> {
  const { conversation, agent } = run;
  const before = placeOfRequest(conversation, id);
  const turn = conversation.turns.findLast(({ start }) => start <= before)!;
  const earlier = await conversationAt(run, turn.start === before ? turn.first : turn.position + 1);
  const { values: state, failures } = earlier.state.replay(agent.fields);
  for (const key of failures.keys()) {
    throw new UsageError(
      `The thread cannot be rewound this far: toolwright 0.1 stored "${key}" as updates, which today's reducer does not take.`,
    );
  }
  const { stored } = conversation.state;
  const gone = Object.fromEntries(Object.keys(stored).map((key) => [key, undefined]));
  const changes = changesFor(run, stored, { ...gone, ...state });
  const leftAt = earlier.stop && !isWait(earlier.stop) ? earlier.stop : 'cancelled';
  const stop = turn.start < before || !earlier.turn ? 'answer' : leftAt;
  return { entry: { type: 'rewind', before, changes }, state, stop };
}

function placeOfRequest({ transcript }: Conversation, id: string): number {
  const place = transcript.indexOf(id);
  if (isRequest(transcript.messages[place])) return place;
  throw new UsageError(`The thread has no user message with the id ${quoted(id)}.`);
}

function conversationAt({ agent, journal }: Run, length: number): Promise<Conversation> {
  return agent.folds!.open(journal.root.thread!.ref, length);
}
