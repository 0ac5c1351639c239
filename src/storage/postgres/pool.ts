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
