import type { Attributes, Histogram, MeterProvider } from '@opentelemetry/api';
import type { ModelReply } from '../index';
import { errorType } from './attributes';

// The buckets that the conventions advise.
const SECONDS = Array.from({ length: 14 }, (_, step) => 0.01 * 2 ** step);
const TOKENS = Array.from({ length: 14 }, (_, step) => 4 ** step);

type Instruments = Record<'duration' | 'firstChunk' | 'nextChunk' | 'tokens', Histogram>;

const instruments = new WeakMap<MeterProvider, Instruments>();

/** Measures one model call for the GenAI client metrics, from the moment it is made. */
export class ModelCallMeter {
  secondsToFirstChunk?: number;
  private readonly instruments: Instruments;
  private readonly start = performance.now();
  private lastChunk = 0;

  constructor(
    provider: MeterProvider,
    private readonly attributes: Attributes,
  ) {
    this.instruments = instruments.get(provider) ?? createInstruments(provider);
    instruments.set(provider, this.instruments);
  }

  chunk(): void {
    const now = this.seconds();
    const { firstChunk, nextChunk } = this.instruments;
    (this.secondsToFirstChunk === undefined ? firstChunk : nextChunk).record(now - this.lastChunk, this.attributes);
    this.secondsToFirstChunk ??= now;
    this.lastChunk = now;
  }

  replied({ usage, model }: ModelReply): void {
    const { duration, tokens } = this.instruments;
    const attributes = { ...this.attributes, ...(model && { 'gen_ai.response.model': model }) };
    duration.record(this.seconds(), attributes);
    if (usage?.inputTokens) tokens.record(usage.inputTokens, { ...attributes, 'gen_ai.token.type': 'input' });
    if (usage?.outputTokens) tokens.record(usage.outputTokens, { ...attributes, 'gen_ai.token.type': 'output' });
  }

  failed(error: unknown): void {
    this.instruments.duration.record(this.seconds(), { ...this.attributes, 'error.type': errorType(error) });
  }

  private seconds(): number {
    return (performance.now() - this.start) / 1000;
  }
}

function createInstruments(provider: MeterProvider): Instruments {
  const meter = provider.getMeter('toolwright');
  const histogram = (name: string, description: string, unit = 's'): Histogram => {
    const advice = { explicitBucketBoundaries: unit === 's' ? SECONDS : TOKENS };
    return meter.createHistogram(`gen_ai.client.${name}`, { description, unit, advice });
  };
  return {
    duration: histogram('operation.duration', 'How long a model call took.'),
    firstChunk: histogram('operation.time_to_first_chunk', 'The wait for the first piece of a streamed reply.'),
    nextChunk: histogram('operation.time_per_output_chunk', 'The wait for each further piece.'),
    tokens: histogram('token.usage', 'The tokens of a model call.', '{token}'),
  };
}
