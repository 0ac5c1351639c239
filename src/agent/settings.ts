import { Container } from 'typedi';
import { DefinitionError, UsageError } from '../errors';
import { frozenCopy } from '../json/frozen-copy';
import { estimateTokens } from '../messages/estimate-tokens';
import { tokenCost } from '../messages/token-cost';
import { MODEL, toChatModel } from '../models/to-chat-model';
import { isObject } from '../json/json-value';
import { checkOptions, COUNT, FUNCTION, isCount, isFunction, LIST } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { schemaOfSource } from '../schema';
import { ToolList } from '../tools/scan/tool-list';
import { REGISTRY_RULES, ToolRegistry } from '../tools/tool-registry';
import type { AgentOptions, ContextBudget } from './agent-options';
import type { AgentSettings } from './agent-settings';
import { builtInTool } from './built-in/built-in-tool';
import { READ_RESULT } from './built-in/read-result';
import { SEARCH_TOOLS } from './built-in/search-tools';
import { Catalogue } from './catalogue/catalogue';

const codeMode = (): typeof import('./code-mode/code-mode') => require('./code-mode/code-mode');
const folds = (): typeof import('./log/thread-folds') => require('./log/thread-folds');

const isField = (field: unknown): boolean =>
  isObject(field) &&
  Object.entries(field as object).every(([key, value]) => ['default', 'reducer'].includes(key) && isFunction(value));

const RULES: OptionRules<AgentOptions> = {
  model: MODEL,
  toolkits: LIST,
  systemPrompt: [(value) => typeof value === 'string' || isFunction(value), 'a text or a function'],
  returnDirectWhen: [(value) => value === 'any' || value === 'all', "'any' or 'all'"],
  maxSteps: COUNT,
  maxTotalTokens: COUNT,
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
  codeMode: [(value) => typeof value === 'boolean' || isObject(value), 'true, false or { tools }'],
  contextBudget: [
    (value) => isCount(value) || isCount(Object(value).maxTokens),
    'a number of tokens, or { maxTokens }',
  ],
  ...REGISTRY_RULES,
};

const BUDGET_RULES: OptionRules<ContextBudget> = {
  maxTokens: COUNT,
  summarize: [(value) => typeof value === 'boolean' || MODEL[0](value), 'true, false or a model'],
  countTokens: FUNCTION,
};

/** Finds at start-up all that can be found then. */
export function settingsOf(options: AgentOptions): AgentSettings {
  if (!options?.model) throw new UsageError("An agent needs a model, such as { model: 'ollama:qwen3' }.");
  checkOptions('createAgent', options, RULES);
  const { container = Container, contextSchema, store, scope, middleware, handleToolErrors, visible } = options;
  const { threads, outputSchema, contextBudget, toolSearch, maxSteps = 25, maxResultChars = 100_000 } = options;
  const budget = typeof contextBudget === 'number' ? { maxTokens: contextBudget } : contextBudget;
  if (budget) checkOptions('contextBudget', budget, BUDGET_RULES);

  const mistakes = new Set<string>();
  const report = (mistake: string): void => void mistakes.add(mistake);
  const tools = new ToolList(options.toolkits ?? [], container, report);
  const output = outputSchema && schemaOfSource(outputSchema, { where: 'outputSchema' }, report);
  if (mistakes.size > 0) throw new DefinitionError([...mistakes]);

  const model = toChatModel(options.model);
  const shared = { container, contextSchema, store, scope, middleware, handleToolErrors, visible };
  const registry = new ToolRegistry(tools, { ...shared, locks: threads?.locks });
  const serverTools = options.serverTools?.length ? frozenCopy(options.serverTools) : undefined;
  model.check?.({ tools: registry.definitions(), serverTools, outputSchema: output?.jsonSchema });
  const scripts = options.codeMode
    ? new (codeMode().CodeMode)(registry, options.codeMode === true ? {} : options.codeMode)
    : undefined;
  const builtIn = { reader: builtInTool(READ_RESULT), searcher: builtInTool(SEARCH_TOOLS), scripts };
  const catalogue = new Catalogue(registry, { model, toolSearch, builtIn });
  return {
    options,
    model,
    registry,
    catalogue,
    reader: catalogue.reader,
    isReadOnly: (name) => catalogue.find(name)?.options.readOnly === true,
    fields: options.state ?? {},
    systemPrompt: options.systemPrompt,
    returnDirectWhen: options.returnDirectWhen,
    maxConcurrency: options.maxConcurrency,
    maxTotalTokens: options.maxTotalTokens,
    threads,
    folds: threads && new (folds().ThreadFolds)(threads),
    narrators: new Map(),
    serverTools,
    maxSteps,
    maxResultChars,
    output: output && { jsonSchema: frozenCopy(output.jsonSchema), check: (input, how) => output.check(input, how) },
    budget: typeof budget?.summarize === 'string' ? { ...budget, summarize: toChatModel(budget.summarize) } : budget,
    cost: tokenCost(budget?.countTokens ?? estimateTokens),
  };
}
