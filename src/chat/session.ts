import type { Thread } from '../index';
import { turnsOf } from './history';
import type { Turn } from './history';
import type { ChatAgent, ChatOptions } from './options';
import type { Viewer } from './viewer';

/** One authenticated request on one thread. */
export interface Session {
  agent: ChatAgent;
  options: ChatOptions;
  threadId: string;
  context: object;
  /** The run option of that name. */
  request: unknown;
  viewer: Viewer;
  report(error: unknown): void;
}

export type ChatThread = Thread<object> & { turns: Turn[] };

export async function readThread({ agent, threadId, context }: Session): Promise<ChatThread | null> {
  const thread = await agent.threads.read(threadId, { context, detailed: true });
  return thread && { ...thread, turns: turnsOf(thread) };
}
