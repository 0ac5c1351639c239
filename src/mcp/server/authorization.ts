import { refusalStatus } from '../../http/refusal-status';
import { checkOptions } from '../../options/check-options';
import { serverSdk } from '../sdk';

/** What an OAuth client needs to know in order to get a token. Checking the token is the work of `context`. */
export interface McpOAuthOptions {
  /** The endpoint's address as clients know it, such as `https://api.example.com/mcp`. */
  resource: string;
  /** The issuers of the tokens, such as `['https://login.example.com']`. */
  authorizationServers: readonly string[];
  /** The scopes that a client should ask for. */
  scopes?: readonly string[];
}

const isAddress = (value: unknown): boolean =>
  typeof value === 'string' && /^https?:\/\/[^?#@]+$/i.test(value) && URL.canParse(value);
const isScope = (value: unknown): boolean => typeof value === 'string' && /^[!#-[\]-~]+$/.test(value);

/** An endpoint as a protected resource of RFC 9728: its metadata, and the answers that lead a client there. */
export class Authorization {
  readonly metadata?: { path: string; json: string };
  private readonly parameters: Record<string, string> = {};

  constructor(oauth: McpOAuthOptions | undefined) {
    if (!oauth) return;
    // Null in place of what is missing, since the checker lets undefined pass.
    const required = { resource: oauth.resource ?? null, authorizationServers: oauth.authorizationServers ?? null };
    checkOptions<object>(
      'MCP over HTTP, oauth',
      { ...oauth, ...required },
      {
        resource: [isAddress, 'the whole address of the endpoint, such as https://api.example.com/mcp'],
        authorizationServers: [
          (list: unknown) => Array.isArray(list) && list.length > 0 && list.every(isAddress),
          "a list of issuers, such as ['https://login.example.com']",
        ],
        scopes: [(list: unknown) => Array.isArray(list) && list.every(isScope), 'a list of scopes without spaces'],
      },
    );
    const { resource, authorizationServers, scopes } = oauth;
    const url = serverSdk().getOAuthProtectedResourceMetadataUrl(new URL(resource));
    const json = JSON.stringify({
      resource,
      authorization_servers: authorizationServers,
      scopes_supported: scopes,
      bearer_methods_supported: ['header'],
    });
    this.metadata = { path: new URL(url).pathname, json };
    this.parameters = { resource_metadata: url, ...(scopes?.length && { scope: scopes.join(' ') }) };
  }

  /** The answer to what `context` threw. Gives nothing unless that is a refusal: an outage must not end a login. */
  refusalFor(error: unknown): Response | undefined {
    const status = refusalStatus(error);
    const refusal = error instanceof Response ? error : status && jsonRpcError(status, 'The request was refused.');
    if (!refusal) return undefined;
    const given = refusal.headers.get('www-authenticate');
    if (given ? !/^bearer\b/i.test(given) : refusal.status !== 401) return refusal;

    const own = (given ?? '').slice('Bearer'.length).trim();
    const ours = Object.entries(this.parameters).filter(([name]) => !own.includes(`${name}=`));
    const parameters = [own, ...ours.map(([name, value]) => `${name}="${value}"`)].filter(Boolean);
    const answer = new Response(refusal.body, refusal);
    answer.headers.set('www-authenticate', `Bearer ${parameters.join(', ')}`.trim());
    return answer;
  }
}

export function jsonRpcError(status: number, message: string, code = -32000): Response {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status });
}
