import { Container } from 'typedi';
import { DefinitionError, ToolCallError, UsageError } from '../errors';
import { excerpt } from '../json/excerpt';
import { newCallId } from '../messages/call-ids';
import { textOf } from '../messages/content';
import type { ToolMessage } from '../messages/message';
import { toToolCall } from '../messages/tool-call';
import type { RawToolCall } from '../messages/tool-call';
import type { ToolDefinition } from '../messages/tool-definition';
import { isObject } from '../json/json-value';
import { isFunction, LIST, optionMistakes } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import type { ToolIndex } from '../search/tool-index';
import type { ToolLookup } from './call/call-request';
import { enabledTools, validArguments } from './call/checks';
import type { Answered, Failed } from './call/outcome';
import { admitContext } from './environment';
import type { RegistryOptions, RegistrySettings } from './environment';
import type { CallOptions } from './run-options';
import type { ScannedTool } from './scan/scanned-tool';
import type { ToolkitEntry } from './scan/scanner';
import { ToolList } from './scan/tool-list';
import { ERROR_POLICY } from './scan/tool-rules';

const standalone = (): typeof import('./standalone') => require('./standalone');

/** One tool of a registry. */
export interface RegisteredTool extends ToolDefinition {
  /** What `@Tool` declared. `approval` is true if any call may need it. */
  readonly traits: { idempotent: boolean; approval: boolean };
  /**
   * Runs the tool and gives the method's own value, or the text of an error that a policy handled.
   * Invalid arguments throw `ToolInputError`; a refusal or a time-out throws `ToolCallError`.
   */
  invoke(args?: unknown, options?: CallOptions): Promise<unknown>;
  /** Answers a model's call with a tool message. It rejects only with an error that no policy handles. */
  call(call: Omit<RawToolCall, 'name'> & { name?: string }, options?: CallOptions): Promise<ToolMessage>;
  /** Gives the arguments after repair, without running anything, or throws `ToolInputError`. */
  validate(args: unknown, options?: CallOptions): Promise<Record<string, unknown>>;
}

export const REGISTRY_RULES: OptionRules<RegistryOptions> = {
  container: [(value) => isFunction(Object(value).get), 'an object with a get method'],
  contextSchema: [isFunction, 'a class-validator DTO class'],
  store: [(value) => isObject(value) && isFunction(Object(value).put), 'a Store'],
  scope: [isFunction, 'a function of the context'],
  visible: [isFunction, 'a function of the tool and the context'],
  middleware: LIST,
  handleToolErrors: ERROR_POLICY,
};

/** Finds the tools of some toolkits, or throws one `DefinitionError` with every mistake in them. */
export function scanToolkits<Context = Record<string, unknown>>(
  toolkits: readonly ToolkitEntry[],
  options: RegistryOptions<Context> = {},
): ToolRegistry {
  if (!Array.isArray(toolkits)) throw new UsageError('The toolkits must be a list, such as [Courses].');
  const mistakes = optionMistakes(options as RegistryOptions, REGISTRY_RULES).map((line) => `scanToolkits: ${line}`);
  const settings = { ...options, container: options.container ?? Container } as RegistrySettings;
  const tools = new ToolList(toolkits, settings.container, (mistake) => mistakes.push(mistake));
  if (mistakes.length > 0) throw new DefinitionError([...new Set(mistakes)]);
  return new ToolRegistry(tools, settings);
}

/** The tools of some toolkits. Get one from `scanToolkits`, from `agent.tools`, or from the container. */
export class ToolRegistry {
  /** @internal */
  readonly list: ToolList;
  /** @internal */
  readonly lookup: ToolLookup;
  /** @internal */
  readonly settings: RegistrySettings;
  private readonly indexes = new WeakMap<readonly ScannedTool[], ToolIndex>();

  /** @internal */
  constructor(list: ToolList, settings: RegistrySettings) {
    this.settings = settings;
    this.list = list;
    this.lookup = {
      find: (name) => list.find(name),
      offered: async (environment) =>
        (await enabledTools(this.scanned, environment)).map((tool) => tool.definition.name),
    };
  }

  /** @internal */
  get scanned(): readonly ScannedTool[] {
    return this.list.all();
  }

  /** Every tool as a model sees it, in the order of the toolkits and of their source. */
  definitions(): ToolDefinition[] {
    return this.scanned.map((tool) => tool.definition);
  }

  /** The definitions of the tools that are `enabled` for this context and state. */
  async enabledDefinitions(options: CallOptions = {}): Promise<ToolDefinition[]> {
    const { environment } = await standalone().Standalone.open(this.lookup, this.settings, options);
    return (await enabledTools(this.scanned, environment)).map((tool) => tool.definition);
  }

  /** The definitions that match a query by full text, the best first. `limit` defaults to 10. */
  search(query: string, { limit = 10 }: { limit?: number } = {}): ToolDefinition[] {
    const { indexes, scanned } = this;
    const loaded: typeof import('../search/tool-index') = require('../search/tool-index');
    if (!indexes.has(scanned)) indexes.set(scanned, new loaded.ToolIndex(this.definitions()));
    return indexes.get(scanned)!.rank(query).slice(0, limit);
  }

  has(name: string): boolean {
    return this.lookup.find(name) !== undefined;
  }

  /** Throws if there is no such tool. For a name that came from a model, use `call`. */
  get(name: string): RegisteredTool {
    const tool = this.lookup.find(name);
    if (!tool) {
      const names = this.definitions().map((definition) => definition.name);
      throw new UsageError(`There is no tool named "${name}". The tools are: ${excerpt(names.join(', '), 1000)}`);
    }
    return {
      ...tool.definition,
      traits: { idempotent: tool.options.idempotent === true, approval: Boolean(tool.options.approval) },
      invoke: (args, options) => this.invoke({ name, args }, options),
      call: (call, options) => this.call({ ...call, name }, options),
      validate: async (args, options = {}) => {
        const { context } = await admitContext(this.settings, options);
        return (await validArguments(tool, args, context)).repaired as Record<string, unknown>;
      },
    };
  }

  /** Answers a model's call with a tool message, even if it names no tool. */
  async call(call: RawToolCall, options: CallOptions = {}): Promise<ToolMessage> {
    const outcome = await this.execute(call, options);
    if (outcome.kind === 'failed') throw outcome.error;
    return outcome.message;
  }

  /** @internal */
  async execute(
    call: RawToolCall,
    options: CallOptions,
    { settings = this.settings, lookup = this.lookup } = {},
  ): Promise<Answered | Failed> {
    const route = await standalone().Standalone.open(lookup, settings, options);
    return route.answer(toToolCall({ ...call, id: call.id || newCallId() }));
  }

  private async invoke(call: RawToolCall, options: CallOptions = {}): Promise<unknown> {
    const outcome = await this.execute(call, options, { settings: { ...this.settings, handleToolErrors: false } });
    if (outcome.returned) return outcome.returned.value;
    if (outcome.kind === 'failed') throw outcome.error;
    throw new ToolCallError(`${call.name}: ${textOf(outcome.message.content)}`);
  }
}
