import { onAbort, untilAborted } from '../async/abort';
import type { ModelReply, ModelRequest } from './chat-model';

/** Rejects as soon as the request is aborted. Clients never remove their listeners, so get a signal that ends with it. */
export function withOwnSignal(
  request: ModelRequest,
  exchange: (request: ModelRequest, signal?: AbortSignal) => Promise<ModelReply>,
): Promise<ModelReply> {
  const { signal } = request;
  if (!signal) return exchange(request);
  if (signal.aborted) return Promise.reject(signal.reason);
  const controller = new AbortController();
  const release = onAbort(signal, () => controller.abort());
  return untilAborted(exchange(request, controller.signal), signal).finally(release);
}
