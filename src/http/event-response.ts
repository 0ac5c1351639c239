import { reporter } from '../async/reporter';
import { UsageError } from '../errors';
import type { AgentEvent } from '../messages/events';
import { checkOptions, FLAG, FUNCTION, isFunction } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { refuseAsync } from '../options/refuse-async';
import { toJsonValue } from '../tools/results/to-json-value';
import { toBrowserEvent } from './browser-event';
import type { BrowserEvent } from './browser-event';
import { pour, takeOver } from './node-response';
import type { NodeResponse } from './node-response';
import { EVENT_STREAM_HEADERS, Outbox, OUTBOX_RULES } from './outbox';
import type { OutboxOptions } from './outbox';

type Fields = Record<string, unknown>;

export interface ServerSentEventsOptions<State = Fields, Output = unknown> extends OutboxOptions {
  /** Gets the error of a failed run, of which the browser learns only that it failed. Default: `console.error`. */
  onError?: (error: unknown) => unknown;
  /** Aborts the run when the client leaves. Default: `false`, so the run goes on to its end. */
  abortOnDisconnect?: boolean;
  /** Gives what to send for an event, or `undefined` for nothing. `standard` is what is sent by default. */
  select?: (event: AgentEvent<State, Output>, standard: BrowserEvent | undefined) => object | undefined;
}

/** A web `Response`, which can also be sent through Node's `ServerResponse`. */
export interface EventResponse extends Response {
  /** For `node:http`, Express, Fastify and NestJS. It resolves when the run and the response have ended. */
  sendTo(response: NodeResponse): Promise<void>;
  /** Resolves when the run has ended, even if the client left before. It never rejects. */
  readonly finished: Promise<void>;
}

const FAILED: BrowserEvent = { type: 'error', message: 'The run failed.' };

const RULES: OptionRules<ServerSentEventsOptions> = {
  onError: FUNCTION,
  abortOnDisconnect: FLAG,
  select: FUNCTION,
  ...OUTBOX_RULES,
};

export function eventResponse<State, Output>(
  events: AsyncIterable<AgentEvent<State, Output>>,
  options: ServerSentEventsOptions<State, Output>,
): EventResponse {
  if (!isFunction(events?.[Symbol.asyncIterator])) {
    throw new UsageError('serverSentEvents takes what agent.stream or agent.streamResume gives.');
  }
  checkOptions('serverSentEvents', options as ServerSentEventsOptions, RULES);
  const { onError, abortOnDisconnect, select } = options;

  const report = reporter(onError);
  const iterator = events[Symbol.asyncIterator]();
  const outbox = new Outbox(options);
  if (abortOnDisconnect) outbox.gone.addEventListener('abort', () => void iterator.return?.().catch(report));

  /** An event that cannot be written is no reason to cut the run short. `@Exclude` holds, as it does in a result. */
  function send(event: AgentEvent<State, Output>): void {
    try {
      const standard = toBrowserEvent(event);
      const chosen = select ? refuseAsync(select(event, standard), '`select`') : standard;
      if (chosen) outbox.send(toJsonValue(chosen));
    } catch (error) {
      report(error);
      if (event.type === 'done') outbox.send(FAILED);
    }
  }

  async function forward(): Promise<void> {
    try {
      for await (const event of { [Symbol.asyncIterator]: () => iterator }) {
        await outbox.room();
        if (outbox.isOpen) send(event);
      }
    } catch (error) {
      report(error);
      outbox.send(FAILED);
    }
    outbox.close();
  }

  async function sendTo(reply: NodeResponse): Promise<void> {
    const response = takeOver(reply);
    if (!response.headersSent) response.writeHead(200, EVENT_STREAM_HEADERS);
    await Promise.all([pour(outbox, response), finished]);
  }

  const finished = forward();
  return Object.assign(new Response(outbox.toBody(), { headers: EVENT_STREAM_HEADERS }), { sendTo, finished });
}
