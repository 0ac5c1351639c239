import { CredentialsError } from '../errors';

/**
 * The status of an error by which authentication refuses a request. Any other is an outage, which must not end a login.
 * The errors of NestJS, Express and Fastify carry their status, and those of OAuth's token verifiers a code.
 */
export function refusalStatus(error: unknown): 401 | 403 | undefined {
  const { statusCode, status = statusCode, code } = Object(error);
  if (error instanceof CredentialsError || code === 'invalid_token') return 401;
  return status === 401 || status === 403 ? status : undefined;
}
