import { geminiForm } from './schema-form';
import type { SchemaForm } from './schema-form';

/** Fields for a request's body, by API. */
type Fields = Partial<Record<string, Record<string, unknown>>>;

/** The part of JSON Schema that a provider's strict mode takes. */
export interface StrictLimits {
  properties: number;
  depth: number;
  constraints: readonly string[];
  formats: readonly string[];
  /** It takes optional properties as they are, but no references, and only so much in one request. */
  budget?: { tools: number; optional: number; unions: number };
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
  api?: 'responses' | 'messages';
  maxTools?: number;
  maxTokensField?: 'max_completion_tokens';
  /** Where `json_schema` may be sent. Unless `'always'`, the schema is also given as an instruction. */
  schemaFormat?: 'always' | 'without-tools';
  /** Applied to every schema that it is sent, after the portable or the strict form. */
  schemaForm?: SchemaForm;
  strictLimits?: StrictLimits;
  /** Sent with every request, unless the `params` option says otherwise. */
  params?: Fields;
  /** It refuses a forced call while it thinks, and these turn that off. */
  whenForced?: Fields;
  /** It ignores `tool_choice`. */
  noToolChoice?: true;
  /** The PDFs that it takes on Chat Completions: those in `data:` URLs, or any. */
  chatPdfs?: 'inline' | 'any';
  /** It takes PDFs on the Responses API. */
  responsesPdfs?: true;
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
  /** It wants one system message, and then the user and the assistant in turn. */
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

const MISTRAL_RULES = { callIds: /^[A-Za-z0-9]{9}$/, strictTurns: true } as const;
const CACHE = { cache_control: { type: 'ephemeral' } };

/** Rules that come with a model, as those of its tokenizer do, wherever it is served. They match `provider:model`. */
const MODEL_RULES: [RegExp, Partial<Preset>][] = [
  [/(mis|mix|minis|magis|devs|codes|pix)tral/i, MISTRAL_RULES],
  [/gemma/i, { strictTurns: true }],
  [/gemini/i, { schemaForm: geminiForm }],
  [/^openrouter:~?anthropic\//i, { params: { chat: CACHE, responses: CACHE } }],
];

export const PRESETS: Readonly<Record<string, Preset>> = {
  openai: {
    baseURL: 'https://api.openai.com/v1',
    baseURLVariable: 'OPENAI_BASE_URL',
    keyVariables: ['OPENAI_API_KEY'],
    api: 'responses',
    maxTools: 128,
    maxTokensField: 'max_completion_tokens',
    schemaFormat: 'always',
    chatPdfs: 'inline',
    responsesPdfs: true,
  },
  azure: {
    baseURLVariable: 'AZURE_OPENAI_ENDPOINT',
    basePath: '/openai/v1',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    maxTools: 128,
    maxTokensField: 'max_completion_tokens',
    schemaFormat: 'always',
    strictLimits: { properties: 100, depth: 5, constraints: [], formats: [] },
    params: { responses: { include: ['reasoning.encrypted_content'] } },
    responsesPdfs: true,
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
    whenForced: { chat: { thinking: { type: 'disabled' } } },
  },
  qwen: {
    baseURL: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY'],
    whenForced: { chat: { enable_thinking: false } },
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
    api: 'messages',
    strictLimits: { ...OPENAI_STRICT_LIMITS, constraints: [], budget: { tools: 20, optional: 24, unions: 16 } },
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
  },
  openrouter: {
    baseURL: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
    chatPdfs: 'any',
    responsesPdfs: true,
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
    noToolChoice: true,
  },
  compatible: { keyVariables: [], keyOptional: true, server: 'llama.cpp' },
};

export function presetFor(provider: string, model: string, base = PRESETS[provider]): Preset {
  const rules = MODEL_RULES.filter(([pattern]) => pattern.test(`${provider}:${model}`));
  return Object.assign({}, base, ...rules.map(([, preset]) => preset));
}
