import { definedOnly } from '../json/plain-json';
import { isObject } from '../json/json-value';
import { checkOptions, wholeNumber } from '../options/check-options';
import type { OptionRules, Rule } from '../options/check-options';
import { POOL_OR_URL } from '../storage/postgres/pool';
import type { PostgresPool } from '../storage/postgres/pool';

/** How to reach Temporal. It is passed to Temporal's SDK as it is. */
export interface ConnectionOptions {
  /** Default: `'localhost:7233'`. */
  address?: string;
  apiKey?: string;
  tls?:
    | boolean
    | {
        serverNameOverride?: string;
        serverRootCACertificate?: Uint8Array;
        clientCertPair?: { crt: Uint8Array; key: Uint8Array };
      };
  metadata?: Record<string, string>;
}

/** Give the same options to an agent's clients and to its workers. */
export interface TemporalOptions {
  /** Names the agent. Any worker on a queue takes any of its runs, so each agent needs a queue of its own. */
  taskQueue: string;
  /** The URL or the pool that the agent's `threads` were opened with. A pool of your own is never ended. */
  postgres: string | PostgresPool;
  connection?: ConnectionOptions;
  /** Temporal's namespace. Default: `'default'`. */
  namespace?: string;
  /** How long a worker may be silent before its steps go to another. Default: 5,000. */
  takeoverMs?: number;
  /** How long a worker that is shutting down lets its steps go on. Default: 300,000. */
  shutdownGraceMs?: number;
  /** The most model calls and tool calls that one worker has under way. Default: 200. */
  maxConcurrentSteps?: number;
  /** How often a model call is tried while its error is `retryable`. Default: 8. */
  modelAttempts?: number;
  /** The pause before the second of those attempts. It doubles each time, up to a minute. Default: 1,000. */
  modelRetryMs?: number;
  /** How long a run that has ended can be attached to. Its thread stays. Default: 86,400,000, a day. */
  keepRunsMs?: number;
}

export type TemporalSettings = Required<TemporalOptions>;

const DEFAULTS = {
  connection: {},
  namespace: 'default',
  takeoverMs: 5000,
  shutdownGraceMs: 300_000,
  maxConcurrentSteps: 200,
  modelAttempts: 8,
  modelRetryMs: 1000,
  keepRunsMs: 86_400_000,
};

const NAME: Rule = [(value) => typeof value === 'string' && value.trim() !== '', 'a text that is not empty'];

const RULES: OptionRules<TemporalOptions> = {
  taskQueue: NAME,
  postgres: POOL_OR_URL,
  connection: [isObject, "an object, such as { address: 'localhost:7233' }"],
  namespace: NAME,
  takeoverMs: wholeNumber(2000),
  shutdownGraceMs: wholeNumber(0),
  maxConcurrentSteps: wholeNumber(1),
  modelAttempts: wholeNumber(1),
  modelRetryMs: wholeNumber(1),
  keepRunsMs: wholeNumber(1000),
};

export function temporalSettingsOf(options: TemporalOptions, caller: string): TemporalSettings {
  const settings = { taskQueue: '', postgres: '', ...DEFAULTS, ...definedOnly(options ?? {}) };
  checkOptions<TemporalOptions>(caller, settings, RULES);
  return settings;
}
