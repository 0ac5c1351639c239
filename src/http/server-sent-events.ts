import type { AgentEvent } from '../messages/events';
import type { EventResponse, ServerSentEventsOptions } from './event-response';

const responding = (): typeof import('./event-response') => require('./event-response');

/**
 * Starts a streamed run and answers with its events, each a `BrowserEvent` as JSON.
 *
 * @example return serverSentEvents(agent.stream(message, { context }));
 * @example await serverSentEvents(agent.stream(message, { context })).sendTo(response);
 */
export function serverSentEvents<State = Record<string, unknown>, Output = unknown>(
  events: AsyncIterable<AgentEvent<State, Output>>,
  options: ServerSentEventsOptions<State, Output> = {},
): EventResponse {
  return responding().eventResponse(events, options);
}
