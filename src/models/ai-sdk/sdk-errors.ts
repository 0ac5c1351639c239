import { untilAborted } from '../../async/abort';
import { isJson } from '../../json/is-json';
import { askedWait, causesOf, Failure, reportedFailure, SECRET_NAME } from '../failure';
import { factsOf, NO_CONNECTION } from '../refusals';
import type { AiSdkModel } from './language-model';

/** The facts of a failure that the same request would meet again. */
export const INVALID = { code: 'invalid_request' };

const HEADERS_WAIT_MS = 1000;

/** What a provider package threw. Its errors hold the whole request, so only their words are kept. */
export function asFailure(thrown: unknown, hasBegun: boolean): Failure {
  if (thrown instanceof Failure) return thrown;
  const { message, responseBody: text = '', responseHeaders, isRetryable } = Object(thrown) as SdkError;
  const { status } = factsOf(thrown);
  if (status && status >= 300) {
    const [body] = [isJson(text) ? JSON.parse(text) : text || message].flat();
    return Object.assign(reportedFailure(body?.error ?? body, status), {
      waitMs: askedWait(responseHeaders?.['retry-after']),
    });
  }
  if (status && /^\s*</.test(text)) return new Failure('unreadable', text, { status });
  if (status && isJson(text)) {
    const { error } = Object(JSON.parse(text)) as { error?: unknown };
    return error ? reportedFailure(error) : new Failure('unreadable', text, { status });
  }
  const words = causesOf(thrown);
  if (status || hasBegun) return new Failure('cut', words);
  return isRetryable || NO_CONNECTION.test(words)
    ? new Failure('unreachable', words)
    : new Failure('refused', words, INVALID);
}

interface SdkError {
  message?: string;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
  isRetryable?: boolean;
}

/** What may be a model's key, which it does not tell: the headers that its package sends, and secret variables. */
export async function likelyKeys(model: AiSdkModel): Promise<string[]> {
  const { headers } = Object((model as { config?: unknown }).config) as { headers?: unknown };
  const read = async (): Promise<unknown> => (typeof headers === 'function' ? headers() : headers);
  const sent = await untilAborted(read(), AbortSignal.timeout(HEADERS_WAIT_MS)).catch(() => undefined);
  const variables = Object.entries(process.env).filter(
    ([name, value = '']) => /KEY|TOKEN|SECRET/.test(name) && value.length >= 16,
  );
  const secrets = [...Object.entries(Object(sent)).filter(([name]) => SECRET_NAME.test(name)), ...variables];
  return secrets.map(([, value]) => String(value).replace(/^Bearer /i, ''));
}
