import type { OpenAIClient } from '../../model-options';
import { askedWait, Failure, LONGEST_RETRY_WAIT_MS } from '../../failure';
import { refusalIn } from '../../refusals';
import { refusesOrder } from '../../role-order';

interface BuiltRequest {
  req: RequestInit;
  url: string;
  timeout: number;
}

/** The members of the `OpenAI` class that ours adjusts. They are the same in versions 6 and 7. */
interface ClientInternals extends OpenAIClient {
  _options: { defaultHeaders?: unknown };
  buildRequest(options: RequestInit & { path: string }, attempt?: { retryCount?: number }): Promise<BuiltRequest>;
  makeRequest(options: object, retriesRemaining: null): Promise<{ response: Response }>;
  makeStatusError(status: number, body: unknown, text: string | undefined): unknown;
  shouldRetry(response: Response): Promise<boolean>;
}

/** An `openai` client for one model, whose requests differ only in body and signal. The package is loaded here. */
export function createClient(settings: object, { isOpenAI }: { isOpenAI: boolean }): OpenAIClient {
  const { OpenAI: Base } = require('openai/client') as { OpenAI: new (options: object) => ClientInternals };
  let template: BuiltRequest | undefined;

  // The class's name goes into the User-Agent header.
  class OpenAI extends Base {
    /** The promise that the client would put round this keeps the request and its response until a full collection. */
    override post(path: string, options: object): { asResponse(): Promise<Response> } {
      const sending = this.makeRequest({ method: 'post', path, ...options }, null);
      return { asResponse: () => sending.then(({ response }) => response) };
    }

    /** Working out the same address and headers again would be a quarter of a step's CPU time. */
    override async buildRequest(
      options: RequestInit & { path: string },
      attempt?: { retryCount?: number },
    ): Promise<BuiltRequest> {
      if (attempt?.retryCount || !options.path.startsWith('/')) return super.buildRequest(options, attempt);
      template ??= await super.buildRequest({ ...options, body: '{}', signal: undefined }, attempt);
      const { req, url, timeout } = template;
      // A user's `fetch` may change the headers that it is given.
      const headers = new Headers(req.headers);
      return { req: { ...req, headers, body: options.body, signal: options.signal }, url, timeout };
    }

    /** Version 6 loses an error body that is not shaped like OpenAI's, as Mistral's and Gemini's are not. */
    override makeStatusError(status: number, parsed: unknown, text: string | undefined): unknown {
      const body = (Array.isArray(parsed) ? parsed[0] : parsed) as { error?: unknown } | undefined;
      return Object.assign(new Error(), { status, error: body?.error ?? body ?? text });
    }

    /** Version 6 would wait for as long as it is told, hours included. */
    override async shouldRetry(response: Response): Promise<boolean> {
      // llama.cpp gives this status for messages that it will never take.
      if (response.status === 500 && blamesMessages(await response.clone().text().catch(String))) return false;
      const { headers } = response;
      const wait = Number(headers.get('retry-after-ms')) || (askedWait(headers.get('retry-after')) ?? 0);
      return wait > LONGEST_RETRY_WAIT_MS ? false : super.shouldRetry(response);
    }
  }

  const client = new OpenAI(settings);
  // These come from OPENAI_CUSTOM_HEADERS, which no option turns off.
  if (!isOpenAI) client._options.defaultHeaders = undefined;
  return client;
}

function blamesMessages(body: string): boolean {
  return refusalIn(body, { status: 500 }).refused !== undefined || refusesOrder(new Failure('refused', body));
}
