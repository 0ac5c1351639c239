import { ModelError } from '../../errors';
import { estimateTokens } from '../../messages/estimate-tokens';
import { tokenCost } from '../../messages/token-cost';
import type { ModelReply, ModelRequest } from '../chat-model';
import type { Target } from '../target';
import type { Connection } from './transport/connection';

/** The server may be started again with another window, or the model replaced. */
const KEPT_FOR_MS = 60_000;
/** The share of the window that is kept for the reply, unless `maxTokens` asks for less. */
const REPLY_SHARE = 1 / 8;

interface Facts {
  /** The model's own `temperature` and `top_p`. */
  sampling: Record<string, number>;
  window?: number;
}

interface Loaded {
  name: string;
  context_length?: number;
}

/** Sends a request, with these fields wherever the options set none. */
export type Exchange = (request: ModelRequest, signal?: AbortSignal, defaults?: object) => Promise<ModelReply>;

/**
 * Ollama's `/v1` replaces a model's sampling settings with 1.0, and drops the start of a conversation that is too long
 * without saying so. Its own API tells both the settings and the window, so the first are sent, and the second is kept to.
 */
export function forOllama(exchange: Exchange, target: Target, connection: Connection): Exchange {
  let learnt: { facts: Promise<Facts>; until: number } | undefined;
  /** An estimate of JSON Schema is far too high, but tools cannot take more than a whole request that held them. */
  const smallestRequests = new WeakMap<object, number>();

  function facts(): Promise<Facts> {
    if (learnt && Date.now() < learnt.until) return learnt.facts;
    // A gateway may offer only `/v1`. Any other failure is the request's own to report.
    const asking = askServer(target, connection).catch(() => ((learnt = undefined), { sampling: {} }));
    return (learnt = { facts: asking, until: Date.now() + KEPT_FOR_MS }).facts;
  }

  function sizeOf({ messages, tools = [], outputSchema }: ModelRequest): number {
    const cost = tokenCost(countTokens);
    const estimate = cost(tools);
    const ofTools = Math.min(estimate, Math.max(estimate / 2, smallestRequests.get(tools) ?? Infinity));
    return Math.ceil(ofTools + cost(messages) + (outputSchema ? cost([{ outputSchema }]) : 0));
  }

  return async (request, signal) => {
    const { sampling, window } = await facts();
    if (!window) return exchange(request, signal, sampling);

    const { messages, tools = [] } = request;
    const size = sizeOf(request);
    const room = window - Math.min(target.options.maxTokens ?? Infinity, window * REPLY_SHARE);
    // Ollama never drops the last message. It cuts it to the window, which shows in the count, so a doubt can be tried.
    const isAlone = messages.slice(0, -1).every((message) => message.role === 'system' || 'synthetic' in message);
    if (size > (isAlone ? 2 * window : room)) throw overflow(target, window, size);

    const reply = await exchange(request, signal, sampling);
    const counted = reply.usage?.inputTokens;
    if (counted && counted >= window) {
      await request.onDelta?.({ type: 'reset' });
      throw overflow(target, window, Math.max(size, window + 1));
    }
    if (counted) smallestRequests.set(tools, Math.min(counted, smallestRequests.get(tools) ?? Infinity));
    return reply;
  };
}

async function askServer({ url, model }: Target, connection: Connection): Promise<Facts> {
  const address = (name: string): string => `${url.origin}${url.pathname.replace(/(\/v1)?\/*$/, '')}/api/${name}`;
  const shown = await connection.ask<{ parameters?: string; remote_host?: string }>(address('show'), { model });
  const settings = [...(shown.parameters ?? '').matchAll(/^(temperature|top_p) +([\d.]+)$/gm)];
  const sampling = Object.fromEntries(settings.map(([, name, value]) => [name, Number(value)]));
  // A hosted model refuses a request that is too long by itself.
  if (shown.remote_host || url.hostname === 'ollama.com') return { sampling };

  // Only a loaded model has a window. With no prompt, this loads it as the request would, and generates nothing.
  async function load(fields?: object): Promise<Loaded[]> {
    await connection.ask(address('generate'), { model, stream: false, ...fields });
    return (await connection.ask<{ models: Loaded[] }>(address('ps'))).models;
  }
  let models = await load();
  // Under OLLAMA_KEEP_ALIVE=0 it is gone again at once.
  if (models.length === 0) models = await load({ keep_alive: '5s' });
  const named = models.filter(({ name }) =>
    [model, `${model}:latest`].some((own) => own.toLowerCase() === name.toLowerCase()),
  );
  // Models that share their weights are listed under the name of the one that was loaded first.
  const windows = (named.length > 0 ? named : models).flatMap(({ context_length }) => context_length ?? []);
  return { sampling, window: windows.length > 0 ? Math.min(...windows) : undefined };
}

/** The tokenizers of most open models give each digit a token. */
function countTokens(text: string): number {
  return estimateTokens(text) + 0.7 * (text.length - text.replace(/\d+/g, '').length);
}

function overflow({ provider, model }: Target, limit: number, sent: number): ModelError {
  return new ModelError(
    `${provider}:${model} has a window of ${limit} tokens, too small for a request of about ${sent} and its reply. ` +
      'Send less, or start Ollama with a higher OLLAMA_CONTEXT_LENGTH.',
    { provider, code: 'context_length_exceeded', refused: 'overflow', tokens: { limit, sent } },
  );
}
