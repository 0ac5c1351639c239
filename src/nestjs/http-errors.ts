import { HttpException } from '@nestjs/common';
import { CredentialsError, ToolwrightError, UnknownOutcomeException } from '../index';
import type { ToolOptions } from '../index';
import { excerpt } from '../json/excerpt';

/** A route answered a tool's request with a failure, or something else answered in its place. */
export class RouteError extends ToolwrightError {
  override name = 'RouteError';
  /** Set when the request may have had its effect. */
  declare readonly outcome?: 'unknown';

  constructor(
    message: string,
    readonly status: number,
    /** Parsed, if it is JSON. */
    readonly body: unknown,
  ) {
    super(message);
  }
}

const MAX_BODY_CHARS = 8000;

/** The body that a client would get for an error that is the client's own. */
export function answerTo(error: unknown): string | undefined {
  const { status, body } = responseTo(error) ?? {};
  if (status === undefined || status < 400 || status >= 500) return undefined;
  return excerpt((typeof body === 'string' ? body : JSON.stringify(body)) || `Status ${status}.`, MAX_BODY_CHARS);
}

/** A 401 must not use up an approval. Where there is none to keep, it is a refusal like any other. */
export function keepingApproval(error: unknown, { approval }: ToolOptions, tool: string): unknown {
  if (!approval || responseTo(error)?.status !== 401) return error;
  return new CredentialsError(`The credentials for ${tool} were refused with status 401.`, { cause: error });
}

/** An interceptor that answers 408 has only stopped waiting: the handler goes on. */
export function doubtingTimeout(error: unknown, { idempotent }: ToolOptions): unknown {
  if (idempotent || responseTo(error)?.status !== 408) return error;
  return new UnknownOutcomeException(answerTo(error), { cause: error });
}

function responseTo(error: unknown): { status: number; body: unknown } | undefined {
  if (error instanceof RouteError) return error;
  if (!(error instanceof HttpException)) return undefined;
  const [status, body] = [error.getStatus(), error.getResponse()];
  return { status, body: typeof body === 'string' ? { statusCode: status, message: body } : body };
}
