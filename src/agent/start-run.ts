import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../errors';
import { onAbort } from '../async/abort';
import type { RunRequest } from '../runtime/middleware';
import type { ThreadRef, Threads } from '../runtime/threads';
import { createEnvironment } from '../tools/environment';
import type { Environment } from '../tools/environment';
import { endingOf } from './advance';
import type { AgentResult } from '../messages/agent-result';
import { beginResume, beginTurn } from './begin';
import { Conversation } from './conversation';
import { messagesOf } from './input';
import { Journal, readEntries } from './journal';
import { drive } from './loop';
import type { Entry } from './records';
import { createRun } from './run';
import type { EventSink } from './run';
import type { AgentSettings } from './settings';
import { readStructured } from './structured-output';

/** How long an aborted run may take to write down its open calls before the caller stops waiting for it. */
const ABORT_GRACE_MS = 500;

/** Runs a request in this process, from its input or from where its thread stands. */
export async function startRun(agent: AgentSettings, request: RunRequest, sink?: EventSink): Promise<AgentResult> {
  const { input, options } = request;
  const environment = await createEnvironment(agent.registry.settings, options);
  if (options.threadId === undefined && input !== undefined) {
    const journal = new Journal(new Conversation(agent.fields));
    const run = createRun(agent, { journal, environment, signal: options.signal, sink });
    await beginTurn(run, { runId: environment.config.runId, messages: messagesOf(input, false), state: options.state });
    return drive(run);
  }
  const work = runOnThread(agent, { ...request, environment, sink });
  return options.signal ? withinGrace(work, options.signal) : work;
}

export function threadOf(agent: AgentSettings, id: unknown, scope: readonly string[]): [Threads, ThreadRef] {
  if (!agent.threads) {
    throw new UsageError(
      'A threadId needs a place to keep threads. Give the agent one: threads: new InMemoryThreads().',
    );
  }
  if (typeof id !== 'string' || id.trim() === '')
    throw new UsageError('A threadId must be a string that is not empty.');
  return [agent.threads, { scope, id }];
}

export function checkMessageId(messageId: unknown): void {
  if (messageId !== undefined && (typeof messageId !== 'string' || messageId === '')) {
    throw new UsageError('A messageId must be a string that is not empty.');
  }
}

async function runOnThread(
  agent: AgentSettings,
  { input, options, environment, sink }: RunRequest & { environment: Environment; sink?: EventSink },
): Promise<AgentResult> {
  const { messageId, state } = options;
  const [threads, ref] = threadOf(agent, options.threadId, environment.scope);
  const messages = input === undefined ? undefined : messagesOf(input, true);
  checkMessageId(messageId);

  const lease = await threads.acquire(ref, { signal: options.signal });
  const controller = new AbortController();
  const links = [lease.lost, options.signal].map((from) => from && onAbort(from, () => controller.abort(from.reason)));
  try {
    const entries = await readEntries(threads, ref);
    const { isSeen, earlier } = findMessage(entries, messageId);
    if (earlier) return await storedResult(agent, folded(agent, earlier));

    const journal = new Journal(folded(agent, entries), { threads, ref, lease });
    const parts = { journal, environment, signal: controller.signal, sink };
    controller.signal.throwIfAborted();
    if (messages && !isSeen) {
      await beginTurn(createRun(agent, parts), { runId: environment.config.runId, messages, messageId, state });
    } else await beginResume(createRun(agent, parts), messages ? {} : options);
    return await drive(createRun(agent, parts));
  } finally {
    links.forEach((unlink) => unlink?.());
    await lease.release();
  }
}

export function folded(agent: AgentSettings, entries: readonly Entry[]): Conversation {
  const conversation = new Conversation(agent.fields);
  for (const entry of entries) conversation.apply(entry);
  return conversation;
}

function isInput(entry: Entry, messageId?: string): boolean {
  return entry.type === 'input' && (messageId === undefined || entry.messageId === messageId);
}

/** A message that is sent again after later ones gets the answer that it got then, which `earlier` ends with. */
export function findMessage(entries: readonly Entry[], messageId?: string): { isSeen: boolean; earlier?: Entry[] } {
  const seenAt = messageId === undefined ? -1 : entries.findIndex((entry) => isInput(entry, messageId));
  const nextAt = seenAt < 0 ? -1 : entries.findIndex((entry, index) => index > seenAt && isInput(entry));
  if (nextAt < 0) return { isSeen: seenAt >= 0 };
  const turn = entries.slice(0, nextAt);
  const stopAt = turn.findLastIndex((entry) => entry.type === 'stop' || isInput(entry) || entry.type === 'resume');
  return { isSeen: true, earlier: turn[stopAt].type === 'stop' ? turn.slice(0, stopAt + 1) : turn };
}

/** The answer that a conversation ends with. It neither calls the model nor writes. */
export async function storedResult(agent: AgentSettings, conversation: Conversation): Promise<AgentResult> {
  const pending = conversation.stop === 'approval';
  const result = pending ? undefined : endingOf(conversation, agent);
  if (!result) {
    throw new UsageError('The thread has this messageId already, and went on without an answer to it. Use a new id.');
  }
  const read = agent.output && result.stopReason === 'answer' && (await readStructured(result.output, agent.output));
  return read && 'value' in read ? { ...result, structured: read.value } : result;
}

export function withinGrace<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const unlink = onAbort(signal, () => void sleep(ABORT_GRACE_MS, signal.reason, { ref: false }).then(reject));
    work.then(resolve, reject).finally(unlink);
  });
}
