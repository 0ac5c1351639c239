import { DURATION, FUNCTION } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import type { Embed } from '../runtime/store';

export interface StoreOptions {
  /** Makes `query` search by meaning. Default: it searches by words. */
  embed?: Embed;
}

export interface ThreadsOptions {
  /** How long a thread stays with a process that has died or stalled. Default: 10,000. */
  leaseMs?: number;
}

export interface DatabaseOptions extends StoreOptions, ThreadsOptions {
  /** How long a statement may wait for the database before it fails with a `StorageError`. Default: 15,000. */
  timeoutMs?: number;
}

export const DATABASE_RULES: OptionRules<DatabaseOptions> = { embed: FUNCTION, leaseMs: DURATION, timeoutMs: DURATION };

export const DEFAULT_TIMEOUT_MS = 15_000;
