import { ToolwrightError } from './toolwright-error';

interface ModelErrorDetails {
  provider: string;
  status?: number;
  code?: string;
  retryable?: boolean;
  refused?: 'overflow' | 'content';
  tokens?: { limit?: number; sent?: number };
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
  /**
   * Set when the messages were at fault: they are too long for the model, or hold something that the provider does
   * not take, such as an image or filtered text. An agent then sends less, and goes on.
   */
  readonly refused?: 'overflow' | 'content';
  /** For an overflow, or a request that passes a rate limit by itself: the limit and its size, where those were stated. */
  readonly tokens?: { limit?: number; sent?: number };

  constructor(message: string, details: ModelErrorDetails) {
    super(message);
    this.provider = details.provider;
    this.status = details.status;
    this.code = details.code;
    this.retryable = details.retryable ?? false;
    this.refused = details.refused;
    this.tokens = details.tokens;
  }
}
