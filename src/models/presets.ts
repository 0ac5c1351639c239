/** The part of JSON Schema that a provider's strict mode takes. */
export interface StrictLimits {
  properties: number;
  depth: number;
  constraints: readonly string[];
  formats: readonly string[];
}

/** Where a provider is, and how it departs from OpenAI's protocol. */
export interface Preset {
  baseURL?: string;
  baseURLVariable?: string;
  /** Added to an address that names only a host. */
  basePath?: string;
  /** Replaces `baseURL` under `strict`. */
  strictBaseURL?: string;
  /** The first of these that is set holds the key. */
  keyVariables: readonly string[];
  keyOptional?: true;
  api?: 'responses';
  maxTools?: number;
  maxTokensField?: 'max_completion_tokens';
  /** Where `json_schema` may be sent. Unless `'always'`, the schema is also given as an instruction. */
  schemaFormat?: 'always' | 'without-tools';
  strictLimits?: StrictLimits;
  /** The ids that it takes on calls made elsewhere. */
  callIds?: RegExp;
  /** It counts a stream's tokens unasked, and may refuse `stream_options`. */
  noStreamOptions?: true;
  /** It writes `""`, not `null`, as the content of a message that holds only calls. */
  noNullContent?: true;
  /** It refuses a user or tool message with no text. */
  noEmptyText?: true;
  /** It does not fetch images by URL. */
  inlineImagesOnly?: true;
  /** Every assistant message needs `reasoning_content`, if only an empty one. */
  needsReasoning?: true;
  /** The first call of every message needs a thought signature, and this one stands in for a missing one. */
  standInSignature?: string;
  /** Only the assistant may speak after a tool, and the system may not speak after the assistant. */
  strictTurns?: true;
  /** On the Responses API, nothing may stand between the calls of one reply. */
  callsLast?: true;
  /** It may be llama.cpp, which makes a grammar of each schema, or is Ollama, which has more to learn and keep to. */
  server?: 'llama.cpp' | 'ollama';
}

const NUMBER_CONSTRAINTS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];
const ADDRESS_FORMATS = ['email', 'hostname', 'ipv4', 'ipv6', 'uuid'];

export const OPENAI_STRICT_LIMITS: StrictLimits = {
  properties: 5000,
  depth: 10,
  constraints: [...NUMBER_CONSTRAINTS, 'pattern', 'minItems', 'maxItems'],
  formats: [...ADDRESS_FORMATS, 'date-time', 'time', 'date', 'duration'],
};

const MISTRAL_MODELS = /(mis|mix|minis|magis|devs|codes|pix)tral/i;
const MISTRAL_RULES = { callIds: /^[A-Za-z0-9]{9}$/, strictTurns: true } as const;

export const PRESETS: Readonly<Record<string, Preset>> = {
  openai: {
    baseURL: 'https://api.openai.com/v1',
    baseURLVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
    api: 'responses',
    maxTools: 128,
    maxTokensField: 'max_completion_tokens',
    schemaFormat: 'always',
  },
  azure: {
    baseURLVariable: 'AZURE_OPENAI_ENDPOINT',
    basePath: '/openai/v1',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    maxTools: 128,
    maxTokensField: 'max_completion_tokens',
    schemaFormat: 'always',
    strictLimits: { properties: 100, depth: 5, constraints: [], formats: [] },
  },
  deepseek: {
    baseURL: 'https://api.deepseek.com',
    strictBaseURL: 'https://api.deepseek.com/beta',
    keyVariables: ['DEEPSEEK_API_KEY'],
    maxTools: 128,
    strictLimits: {
      ...OPENAI_STRICT_LIMITS,
      constraints: [...NUMBER_CONSTRAINTS, 'pattern'],
      formats: ADDRESS_FORMATS,
    },
    noNullContent: true,
    needsReasoning: true,
    callsLast: true,
  },
  qwen: {
    baseURL: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY'],
    noNullContent: true,
  },
  gemini: {
    baseURL: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    maxTools: 512,
    schemaFormat: 'without-tools',
    noEmptyText: true,
    standInSignature: 'skip_thought_signature_validator',
  },
  anthropic: {
    baseURL: 'https://api.anthropic.com/v1',
    keyVariables: ['ANTHROPIC_API_KEY'],
    noEmptyText: true,
  },
  groq: {
    baseURL: 'https://api.groq.com/openai/v1',
    keyVariables: ['GROQ_API_KEY'],
    maxTools: 128,
    maxTokensField: 'max_completion_tokens',
  },
  mistral: {
    baseURL: 'https://api.mistral.ai/v1',
    keyVariables: ['MISTRAL_API_KEY'],
    schemaFormat: 'without-tools',
    noStreamOptions: true,
    noNullContent: true,
    ...MISTRAL_RULES,
  },
  openrouter: {
    baseURL: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
  },
  ollama: {
    baseURL: 'http://127.0.0.1:11434/v1',
    baseURLVariable: 'OLLAMA_BASE_URL',
    basePath: '/v1',
    keyVariables: ['OLLAMA_API_KEY'],
    keyOptional: true,
    schemaFormat: 'without-tools',
    noNullContent: true,
    inlineImagesOnly: true,
    server: 'ollama',
  },
  compatible: { keyVariables: [], keyOptional: true, server: 'llama.cpp' },
};

/** Mistral's rules are in its tokenizer, so they hold wherever one of its models is served. */
export function presetFor(provider: string, model: string): Preset {
  return MISTRAL_MODELS.test(model) ? { ...PRESETS[provider], ...MISTRAL_RULES } : PRESETS[provider];
}
