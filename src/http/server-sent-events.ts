import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { UsageError } from '../errors';
import type { AgentEvent } from '../messages/events';
import { reporter } from '../async/reporter';
import { LONGEST_TIMER_MS } from '../async/timer-limit';
import { isFunction, optionMistakes } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { toJsonValue } from '../tools/results/to-json-value';
import { toBrowserEvent } from './browser-event';
import type { BrowserEvent } from './browser-event';
import { Outbox } from './outbox';

type Fields = Record<string, unknown>;

export interface ServerSentEventsOptions<State = Fields, Output = unknown> {
  /** Gets the error of a failed run, of which the browser learns only that it failed. Default: `console.error`. */
  onError?: (error: unknown) => unknown;
  /** Aborts the run when the client leaves. Default: `false`, so the run goes on to its end. */
  abortOnDisconnect?: boolean;
  /** Gives what to send for an event, or `undefined` for nothing. `standard` is what is sent by default. */
  select?: (event: AgentEvent<State, Output>, standard: BrowserEvent | undefined) => object | undefined;
  /** How often a comment is sent, so that proxies keep the connection. Default: 15 seconds. */
  keepAliveMs?: number;
  /** How long in all the run waits for a client that reads slowly, before it cuts the connection. Default: 30 seconds. */
  slowClientMs?: number;
}

/** A web `Response`, which can also be sent through Node's `ServerResponse`. */
export interface EventResponse extends Response {
  /** For `node:http`, Express and NestJS. It resolves as `finished` does. */
  sendTo(response: ServerResponse): Promise<void>;
  /** Resolves when the run has ended, even if the client left before. It never rejects. */
  readonly finished: Promise<void>;
}

const HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  // `no-transform` keeps compression middleware, and `x-accel-buffering` nginx, from holding events back.
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
  'x-content-type-options': 'nosniff',
};

const FAILED: BrowserEvent = { type: 'error', message: 'The run failed.' };

const DURATION: OptionRules<ServerSentEventsOptions>['keepAliveMs'] = [
  (value) => typeof value === 'number' && value > 0 && value <= LONGEST_TIMER_MS,
  'a number of milliseconds, above 0 and below 2^31',
];
const RULES: OptionRules<ServerSentEventsOptions> = {
  onError: [isFunction, 'a function'],
  abortOnDisconnect: [(value) => typeof value === 'boolean', 'true or false'],
  select: [isFunction, 'a function'],
  keepAliveMs: DURATION,
  slowClientMs: DURATION,
};

/**
 * Starts a streamed run and answers with its events, each a `BrowserEvent` as JSON.
 *
 * @example return serverSentEvents(agent.stream(message, { context }));
 * @example await serverSentEvents(agent.stream(message, { context })).sendTo(response);
 */
export function serverSentEvents<State = Fields, Output = unknown>(
  events: AsyncIterable<AgentEvent<State, Output>>,
  options: ServerSentEventsOptions<State, Output> = {},
): EventResponse {
  if (!isFunction(events?.[Symbol.asyncIterator])) {
    throw new UsageError('serverSentEvents takes what agent.stream or agent.streamResume gives.');
  }
  const [mistake] = optionMistakes(options as ServerSentEventsOptions, RULES);
  if (mistake) throw new UsageError(`serverSentEvents: ${mistake}`);
  const { onError, abortOnDisconnect, select, keepAliveMs = 15_000, slowClientMs = 30_000 } = options;

  const report = reporter(onError);
  const iterator = events[Symbol.asyncIterator]();
  const onDisconnect = (): void => void (abortOnDisconnect && iterator.return?.().catch(report));
  const outbox = new Outbox({ keepAliveMs, slowClientMs, onDisconnect });

  /** An event that cannot be written is no reason to cut the run short. */
  function send(event: AgentEvent<State, Output>): void {
    try {
      const standard = toBrowserEvent(event);
      const chosen = select ? select(event, standard) : standard;
      if (chosen) outbox.write(frameOf(chosen));
    } catch (error) {
      report(error);
      if (event.type === 'done') outbox.write(frameOf(FAILED));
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
      outbox.write(frameOf(FAILED));
    }
    outbox.close();
  }

  async function sendTo(response: ServerResponse): Promise<void> {
    if (!response.headersSent) response.writeHead(200, HEADERS);
    // It fails when the client leaves or is given up, and the outbox knows of both.
    pipeline(Readable.fromWeb(outbox.body as ReadableStream), response).catch(() => {});
    await finished;
  }

  const finished = forward();
  return Object.assign(new Response(outbox.body, { headers: HEADERS }), { sendTo, finished });
}

/** JSON has no line breaks, so no text can end its event or forge another. `@Exclude` holds, as it does in a result. */
function frameOf(event: object): string {
  return `data: ${JSON.stringify(toJsonValue(event))}\n\n`;
}
