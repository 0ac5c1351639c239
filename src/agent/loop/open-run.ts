import { withinGrace } from '../../async/abort';
import type { AgentResult } from '../../messages/agent-result';
import { notify } from '../../messages/events';
import type { AgentEvent } from '../../messages/events';
import type { ActiveCall } from '../../tools/call/active-call';
import { createEnvironment } from '../../tools/environment';
import type { ProgressEvent } from '../../tools/environment';
import type { Middleware, RunRequest } from '../../tools/middleware';
import type { AgentSettings } from '../agent-settings';
import type { EventSink } from '../events/event-stream';
import { Conversation } from '../log/conversation';
import { RootJournal } from '../log/journal';
import type { Journal } from '../log/journal';
import { begin } from './begin';
import { storedResult } from './ending';
import { holdThread, threadOf } from './hold-thread';
import { drive } from './loop';
import { openingOf } from './opening';
import type { Opening } from './opening';
import { callInRun, createRun, environmentWithin } from './run';
import type { RunParts } from './run';

const narration = (): typeof import('../events/narrator') => require('../events/narrator');

/** The key of the run option by which `agentTool` puts a sub-agent's run inside a call. */
export const WITHIN = Symbol('within');

/** The key of a run option that sees the thread once the run holds it. If it throws, nothing is written. */
export const ON_HOLD = Symbol('on hold');

/** What a run takes from where it is started, beyond what middleware can change. */
export interface Host {
  middleware: readonly Middleware[];
  sink?: EventSink;
  /** For a sub-agent: the call that it runs in, and the journal inside that. */
  within?: { active: ActiveCall; journal: Journal };
  isDraining(): boolean;
}

/** Runs a request in its conversation: that of the call that it is inside, a new one, or a thread that it holds. */
export async function openRun(agent: AgentSettings, request: RunRequest, host: Host): Promise<AgentResult> {
  const opening = openingOf(request);
  const { options } = request;
  const { threadId, signal, detailed } = options;
  const environment = await createEnvironment(agent.registry.settings, options, host.middleware);
  const start = (parts: RunParts): Promise<AgentResult> =>
    host.sink || environment.config.callbacks.length > 0
      ? narrated(agent, parts, { opening, sink: host.sink, detailed })
      : beginAndDrive(agent, parts, opening);

  if (host.within) {
    const { journal, active } = host.within;
    const inside = environmentWithin(active, environment);
    const progress = (event: ProgressEvent): void => (environment.progress(event), inside.progress(event));
    return start({ journal, environment: { ...inside, progress }, options, outer: callInRun(active)?.run });
  }
  if (threadId === undefined) return start({ journal: new RootJournal(new Conversation()), environment, options });

  const running = holdThread(threadOf(agent, threadId, environment.scope), signal, (journal, signal) => {
    (options as { [ON_HOLD]?: (held: Conversation) => void })[ON_HOLD]?.(journal.conversation);
    const config = Object.freeze({ ...environment.config, threadId });
    const isClosing = (): boolean => journal.thread!.lease.isClosing || host.isDraining();
    return start({ journal, environment: { ...environment, config, signal }, options, isClosing });
  });
  return withinGrace(running, signal);
}

async function beginAndDrive(agent: AgentSettings, parts: RunParts, opening: Opening): Promise<AgentResult> {
  const run = createRun(agent, parts);
  const isEnteredAgain = parts.outer && run.conversation.turn;
  const earlier = await begin(run, isEnteredAgain ? {} : opening, parts.environment.config.runId);
  if (earlier) return storedResult(earlier, agent);
  // A new turn has its own `runId`.
  return drive(run.journal.root.thread ? createRun(agent, parts) : run);
}

/** The same, with its events told to the callbacks, the stream, and readers that attach to its thread later. */
async function narrated(
  agent: AgentSettings,
  parts: RunParts,
  { opening, sink, detailed }: { opening: Opening; sink?: EventSink; detailed?: boolean },
): Promise<AgentResult> {
  const { journal, environment } = parts;
  const { conversation, root } = journal;
  const { callbacks } = environment.config;
  const emit = (event: AgentEvent): void => {
    if (callbacks.length > 0) notify(callbacks, event);
    sink?.push(event);
  };
  const narrator = new (narration().Narrator)(conversation, emit, detailed);
  const listener = { live: narrator.live.bind(narrator), drained: sink?.drained.bind(sink), told: () => narrator.told };
  const progress = (event: ProgressEvent): void => (environment.progress(event), sink?.push(event));
  const key = journal === root && root.thread ? JSON.stringify(root.thread.ref) : undefined;
  conversation.narrator = narrator;
  if (key) agent.narrators.set(key, narrator);
  try {
    return await beginAndDrive(agent, { ...parts, environment: { ...environment, progress }, listener }, opening);
  } finally {
    conversation.narrator = undefined;
    if (key) agent.narrators.delete(key);
  }
}
