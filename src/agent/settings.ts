import { Container } from 'typedi';
import { DefinitionError, UsageError } from '../errors';
import type { ChatModel } from '../models/chat-model';
import { initChatModel } from '../models/init-chat-model';
import { frozenCopy } from '../json/frozen-copy';
import type { StateFields } from '../runtime/state';
import { schemaOfSource } from '../schema';
import type { InputSchema } from '../schema';
import { isCount, isFunction, isObject, optionMistakes } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { scan } from '../tools/scan/scanner';
import { REGISTRY_RULES, ToolRegistry } from '../tools/tool-registry';
import type { AgentOptions, ContextBudget } from './agent-options';
import { Catalogue } from './catalogue/catalogue';

/** An agent's options after checking, with their defaults. */
export interface AgentSettings extends Pick<
  AgentOptions,
  'systemPrompt' | 'returnDirectWhen' | 'maxConcurrency' | 'threads' | 'serverTools'
> {
  /** As given, so that development tools can derive another agent. */
  options: AgentOptions;
  model: ChatModel;
  registry: ToolRegistry;
  catalogue: Catalogue;
  fields: StateFields;
  maxSteps: number;
  maxResultChars: number;
  output?: InputSchema;
  budget?: ContextBudget;
}

const COUNT: OptionRules<AgentOptions>['maxSteps'] = [isCount, 'a whole number above 0'];

const isField = (field: unknown): boolean =>
  isObject(field) &&
  Object.entries(field as object).every(([key, value]) => ['default', 'reducer'].includes(key) && isFunction(value));

const RULES: OptionRules<AgentOptions> = {
  model: [(value) => typeof value === 'string' || isFunction(Object(value).generate), 'a spec or a ChatModel'],
  toolkits: [Array.isArray, 'a list'],
  systemPrompt: [(value) => typeof value === 'string' || isFunction(value), 'a text or a function'],
  returnDirectWhen: [(value) => value === 'any' || value === 'all', "'any' or 'all'"],
  maxSteps: COUNT,
  maxConcurrency: COUNT,
  maxResultChars: COUNT,
  state: [
    (value) => isObject(value) && !('messages' in (value as object)) && Object.values(value as object).every(isField),
    'an object of { default: () => value, reducer } fields, none of them named "messages"',
  ],
  threads: [(value) => isFunction(Object(value).acquire), 'a Threads back end, such as new InMemoryThreads()'],
  serverTools: [Array.isArray, "a list, such as [{ type: 'web_search' }]"],
  outputSchema: [(value) => isObject(value) || isFunction(value), 'a DTO class, a zod schema or a JSON Schema'],
  toolSearch: [(value) => typeof value === 'boolean' || isObject(value), 'true, false or { pinned, limit, embed }'],
  contextBudget: [
    (value) => isCount(value) || isCount(Object(value).maxTokens),
    'a number of tokens, or { maxTokens }',
  ],
  ...REGISTRY_RULES,
};

/** Finds at start-up all that can be found then. */
export function settingsOf(options: AgentOptions): AgentSettings {
  if (!options?.model) throw new UsageError("An agent needs a model, such as { model: 'ollama:qwen3' }.");
  const wrong = optionMistakes(options, RULES);
  if (wrong.length > 0) throw new UsageError(wrong.map((mistake) => `createAgent: ${mistake}`).join('\n'));

  const { container = Container, contextSchema, store, scope, middleware, handleToolErrors } = options;
  const { outputSchema, contextBudget, maxSteps = 25, maxResultChars = 100_000 } = options;
  const mistakes = new Set<string>();
  const report = (mistake: string): void => void mistakes.add(mistake);
  const tools = scan(options.toolkits ?? [], container, report);
  const output = outputSchema && schemaOfSource(outputSchema, { where: 'outputSchema' }, report);
  if (mistakes.size > 0) throw new DefinitionError([...mistakes]);

  const model = typeof options.model === 'string' ? initChatModel(options.model) : options.model;
  const registry = new ToolRegistry(tools, { container, contextSchema, store, scope, middleware, handleToolErrors });
  const serverTools = options.serverTools?.length ? frozenCopy(options.serverTools) : undefined;
  model.check?.({ tools: registry.definitions(), serverTools, outputSchema: output?.jsonSchema });
  return {
    options,
    model,
    registry,
    catalogue: new Catalogue(registry, model, options.toolSearch),
    fields: options.state ?? {},
    systemPrompt: options.systemPrompt,
    returnDirectWhen: options.returnDirectWhen,
    maxConcurrency: options.maxConcurrency,
    threads: options.threads,
    serverTools,
    maxSteps,
    maxResultChars,
    output: output && { jsonSchema: frozenCopy(output.jsonSchema), check: (input, how) => output.check(input, how) },
    budget: typeof contextBudget === 'number' ? { maxTokens: contextBudget } : contextBudget,
  };
}
