/** A language model of the AI SDK, such as `google('gemini-3-pro')`. It is known by its shape. */
export interface AiSdkModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
  doStream(options: never): PromiseLike<unknown>;
}

/** Settings or metadata, by the name of the provider that reads them. */
export type ProviderOptions = Record<string, Record<string, unknown>>;

export function isAiSdkModel(value: unknown): value is AiSdkModel {
  const { specificationVersion: version, doGenerate } = Object(value) as AiSdkModel;
  return (version === 'v3' || version === 'v4') && typeof doGenerate === 'function';
}

// The rest is what toolwright uses of both specifications.

export interface LanguageModel extends AiSdkModel {
  /** The addresses that the provider fetches by itself, by media type. */
  readonly supportedUrls?: Record<string, RegExp[]> | PromiseLike<Record<string, RegExp[]>>;
  doGenerate(options: CallOptions): PromiseLike<Ending & { content: Part[]; response?: Names; warnings?: Warning[] }>;
  doStream(options: CallOptions): PromiseLike<{ stream: ReadableStream<Part> }>;
}

export interface CallOptions {
  prompt: PromptMessage[];
  providerOptions?: ProviderOptions;
  [setting: string]: unknown;
}

export interface PromptMessage {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | object[];
  providerOptions?: ProviderOptions;
}

interface Ending {
  finishReason: { unified: string; raw?: string };
  usage?: {
    inputTokens?: { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: { total?: number; reasoning?: number };
  };
}

interface Names {
  id?: string;
  modelId?: string;
}

interface Warning {
  type: string;
  feature?: string;
}

/** A part of a reply or of a stream. Its `type` says which of the other fields it has. */
export interface Part extends Partial<Ending>, Names {
  type: string;
  text?: string;
  delta?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  providerExecuted?: boolean;
  result?: unknown;
  isError?: boolean;
  kind?: string;
  url?: string;
  title?: string;
  filename?: string;
  error?: unknown;
  warnings?: Warning[];
  providerMetadata?: ProviderOptions;
}
