import type { IncomingMessage } from 'node:http';
import { UsageError } from '../index';
import type { AgentExecutor, PendingCall } from '../index';
import type { Awaitable } from '../async/promises';
import { OUTBOX_RULES } from '../http/outbox';
import type { OutboxOptions } from '../http/outbox';
import { checkOptions, COUNT, FLAG, FUNCTION, isFunction, isText } from '../options/check-options';
import type { OptionRules } from '../options/check-options';

/** An agent with `threads`, or the client of one that runs on Temporal. */
export type ChatAgent<Context extends object = object> = Pick<
  AgentExecutor<Context, object>,
  'stream' | 'streamResume' | 'streamRegenerate' | 'follow' | 'cancel' | 'threads'
>;

export interface ChatOptions<Context = object, Incoming = Request | IncomingMessage> extends OutboxOptions {
  /**
   * Authenticates the request that `fetch` or `handle` was given. To refuse it, give `undefined`, or throw a
   * `CredentialsError` (both status 401) or a `Response`. Any other error is an outage: status 500.
   */
  context(request: Incoming): Awaitable<Context | undefined>;
  /** Whether this user may decide on this call. Default: nobody may. */
  canApprove?(call: PendingCall, context: Context): Awaitable<boolean>;
  /** The name that is stored with this user's decisions. Default: the parts of the scope, joined by `/`. */
  by?(context: Context): string;
  /** The external tools that a browser may answer. Default: `['ask_user']`. */
  clientTools?: readonly string[];
  /** Names of tools, or a test of a call, whose arguments, progress and results the browser gets. Default: none. */
  show?:
    readonly string[] | ((call: Pick<PendingCall, 'id' | 'name' | 'args'>, context: Context) => Awaitable<boolean>);
  /** Sends the model's reasoning. Default: `false`. */
  reasoning?: boolean;
  /** Allows `DELETE`, which also erases the record of approvals. Default: `false`. */
  canDelete?: boolean;
  /** Allows an agent without `scope`, whose threads all users own. Default: `false`. */
  shared?: boolean;
  /** Other sites whose pages may call, such as `https://app.example.com`. Default: none. */
  allowedOrigins?: readonly string[];
  /** The whole path of the endpoint, as the server receives it. Default: `/api/chat`. */
  path?: string;
  /** The oldest major version of `ai` that calls. From 7 on, text that is taken back leaves the page. Default: 6. */
  clientVersion?: 6 | 7;
  /** A larger request gets status 413. Default: 32 MiB. */
  maxBodyBytes?: number;
  /** A message whose attachments together are larger gets status 413. Default: 10 MiB. */
  maxAttachmentBytes?: number;
  /** Gets the errors whose text is kept from the browser. Default: `console.error`. */
  onError?(error: unknown): unknown;
  /** For a serverless platform: gets a promise of each run's end, which may come after the browser has left. */
  waitUntil?(run: Promise<void>): unknown;
}

export const DEFAULT_MAX_BODY_BYTES = 32 * 2 ** 20;

const isNames = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isOrigin = (value: string): boolean => /^[a-z][\w+.-]*:\/\/[^/*?#@\s]+\/?$/i.test(value) && URL.canParse(value);

const RULES: OptionRules<ChatOptions> = {
  context: [
    isFunction,
    'a function that authenticates the request, such as (request) => ({ userId: request.user.id })',
  ],
  canApprove: FUNCTION,
  by: FUNCTION,
  clientTools: [isNames, 'a list of tool names'],
  show: [(value) => isNames(value) || isFunction(value), 'a list of tool names, or a function of the call'],
  reasoning: FLAG,
  canDelete: FLAG,
  shared: FLAG,
  allowedOrigins: [
    (value) => isNames(value) && (value as string[]).every(isOrigin),
    'a list of whole origins, such as https://app.example.com',
  ],
  path: [(value) => isText(value) && /^\/[^?#]*$/.test(value as string), 'a path that starts with /'],
  clientVersion: [(value) => value === 6 || value === 7, '6 or 7'],
  maxBodyBytes: COUNT,
  maxAttachmentBytes: COUNT,
  onError: FUNCTION,
  waitUntil: FUNCTION,
  ...OUTBOX_RULES,
};

export function checkSetup(agent: ChatAgent, options: ChatOptions): void {
  if (!isFunction(agent?.follow)) throw new UsageError('createChatHandler takes an agent, and then its options.');
  // Null in place of what is missing, since the checker lets undefined pass.
  checkOptions('createChatHandler', { ...options, context: options?.context ?? null }, RULES);
  if (!agent.threads.isScoped() && !options.shared) {
    throw new UsageError(
      'createChatHandler: the agent has no `scope`, so every user could read and continue every thread. ' +
        'Give it one, such as scope: (context) => [context.userId], or pass shared: true.',
    );
  }
}
