import type { Rule } from '../../options/check-options';

type ErrorListener = (error: Error) => void;

interface ErrorSource {
  on(event: 'error', listener: ErrorListener): unknown;
  off(event: 'error', listener: ErrorListener): unknown;
}

export interface PostgresClient extends ErrorSource {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  release(destroy?: boolean): void;
}

/** The part of pg's `Pool` that toolwright uses. */
export interface PostgresPool extends ErrorSource {
  readonly totalCount: number;
  connect(): Promise<PostgresClient>;
}

export const POOL_OR_URL: Rule = [
  (value) =>
    typeof value === 'string'
      ? /^\s*postgres(ql)?:\/\//i.test(value)
      : typeof (value as Partial<PostgresPool> | null)?.totalCount === 'number',
  'a URL that starts with postgres://, or a Pool from the package pg',
];
