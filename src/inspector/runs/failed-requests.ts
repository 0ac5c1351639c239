import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';

type Tell = (failure: string) => void;

interface Report {
  request: object;
  response: { statusCode: number };
  error: Error;
}

const current = new AsyncLocalStorage<Tell>();
const unanswered = new WeakMap<object, Tell | undefined>();

function on(name: string, listener: (report: Report) => unknown): void {
  subscribe(`undici:request:${name}`, (report) => void listener(report as Report));
}

on('create', ({ request }) => unanswered.set(request, current.getStore()));
on('error', ({ request, error }) => unanswered.get(request)?.(error.message));
on('headers', ({ request, response: { statusCode } }) => {
  if (statusCode >= 500 || [408, 409, 429].includes(statusCode)) unanswered.get(request)?.(`HTTP ${statusCode}`);
  unanswered.delete(request);
});

/** A model's client retries by itself, and tells nobody. Node's `fetch` reports every request, whoever makes it. */
export function watchFailedRequests<Result>(work: () => Promise<Result>, tell: Tell): Promise<Result> {
  return current.run(tell, work);
}
