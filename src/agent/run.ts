import { notify } from '../messages/events';
import type { AgentEvent } from '../messages/events';
import type { Environment } from '../tools/environment';
import type { Conversation } from './conversation';
import type { Journal } from './journal';
import { ModelWindow } from './model-window';
import type { AgentSettings } from './settings';

/** Takes the events of a streamed run. */
export interface EventSink {
  push(event: AgentEvent): void;
  /** A promise while the reader is too far behind. The run reads no more from the model until it resolves. */
  drained(): Promise<void> | undefined;
}

/** All that the two steps, `advance` and `runCall`, work on. */
export interface Run {
  readonly agent: AgentSettings;
  readonly journal: Journal;
  readonly conversation: Conversation;
  readonly window: ModelWindow;
  readonly environment: Environment;
  readonly sink?: EventSink;
}

export interface RunParts {
  journal: Journal;
  environment: Environment;
  signal: AbortSignal | undefined;
  sink?: EventSink;
  /** A window that an earlier step built over the same conversation. */
  window?: ModelWindow;
}

/** Joins the caller's environment to a conversation. The run's id is that of the conversation's current turn. */
export function createRun(agent: AgentSettings, { journal, environment, signal, sink, window }: RunParts): Run {
  const { conversation, thread } = journal;
  let { config } = environment;
  if (thread)
    config = Object.freeze({ ...config, threadId: thread.ref.id, runId: conversation.turn?.runId ?? config.runId });
  return {
    agent,
    journal,
    conversation,
    sink,
    window: window ?? new ModelWindow(conversation, agent),
    environment: {
      ...environment,
      signal,
      config,
      state: () => conversation.readonlyState(),
      emit(event): void {
        notify(config.callbacks, event);
        sink?.push(event);
      },
    },
  };
}
