import { ToolwrightError } from './toolwright-error';

export interface ModelErrorDetails {
  provider: string;
  status?: number;
  code?: string;
  retryable?: boolean;
}

/** A provider refused a request, or its reply failed to arrive whole. It never holds an API key. */
export class ModelError extends ToolwrightError {
  override name = 'ModelError';
  readonly provider: string;
  /** The HTTP status, where there was one. */
  readonly status?: number;
  /** The provider's own code for the error, where it gave one. */
  readonly code?: string;
  /** Whether the same request may succeed later, as after an outage, a rate limit or a cut stream. */
  readonly retryable: boolean;

  constructor(message: string, details: ModelErrorDetails) {
    super(message);
    this.provider = details.provider;
    this.status = details.status;
    this.code = details.code;
    this.retryable = details.retryable ?? false;
  }
}
