import { Container } from 'typedi';
import { DefinitionError, ToolCallError, UsageError } from '../errors';
import { newCallId } from '../messages/call-ids';
import { excerpt } from '../json/excerpt';
import { textOf } from '../messages/content';
import type { ToolMessage } from '../messages/message';
import { toToolCall } from '../messages/tool-call';
import type { RawToolCall } from '../messages/tool-call';
import type { CallOutcome, ToolLookup } from './call-site';
import { ERROR_POLICY } from './scan/tool-rules';
import { isFunction, isObject, optionMistakes } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { checkArguments, enabledTools } from './checks';
import type { CallOptions, RegistryOptions, RegistrySettings } from './environment';
import { invalidArguments, unreadableCall } from './feedback';
import type { ScannedTool } from './scan/scanned-tool';
import { scan } from './scan/scanner';
import type { ToolkitEntry } from './scan/scanner';
import { standalone } from './standalone';
import type { ToolDefinition } from '../messages/tool-definition';
import { ToolIndex } from '../search/tool-index';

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
  middleware: [Array.isArray, 'a list'],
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
  const tools = scan(toolkits, settings.container, (mistake) => mistakes.push(mistake));
  if (mistakes.length > 0) throw new DefinitionError([...new Set(mistakes)]);
  return new ToolRegistry(tools, settings);
}

/** The tools of some toolkits. Get one from `scanToolkits`, from `agent.tools`, or from the container. */
export class ToolRegistry {
  /** @internal */
  readonly scanned: readonly ScannedTool[];
  /** @internal */
  readonly lookup: ToolLookup;
  /** @internal */
  readonly settings: RegistrySettings;
  private index?: ToolIndex;

  /** @internal */
  constructor(tools: ReadonlyMap<string, ScannedTool>, settings: RegistrySettings) {
    this.settings = settings;
    this.scanned = [...tools.values()];
    this.lookup = {
      find: (name) => tools.get(name),
      offered: async (environment) =>
        (await enabledTools(this.scanned, environment)).map((tool) => tool.definition.name),
    };
  }

  /** Every tool as a model sees it, in the order of the toolkits and of their source. */
  definitions(): ToolDefinition[] {
    return this.scanned.map((tool) => tool.definition);
  }

  /** The definitions of the tools that are `enabled` for this context and state. */
  async enabledDefinitions(options: CallOptions = {}): Promise<ToolDefinition[]> {
    const { environment } = await standalone(this.lookup, this.settings, options);
    return (await enabledTools(this.scanned, environment)).map((tool) => tool.definition);
  }

  /** The definitions that match a query by full text, the best first. `limit` defaults to 10. */
  search(query: string, { limit = 10 }: { limit?: number } = {}): ToolDefinition[] {
    this.index ??= new ToolIndex(this.definitions());
    return this.index.rank(query).slice(0, limit);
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
        const { environment } = await standalone(this.lookup, this.settings, options);
        return repairedArguments(tool, args, environment.context);
      },
    };
  }

  /** Answers a model's call with a tool message, even if it names no tool. */
  async call(call: RawToolCall, options: CallOptions = {}): Promise<ToolMessage> {
    const { message, failure } = await this.execute(call, this.settings, options);
    if (failure) throw failure.error;
    return message;
  }

  private async invoke(call: RawToolCall, options: CallOptions = {}): Promise<unknown> {
    const { returned, failure, message } = await this.execute(
      call,
      { ...this.settings, handleToolErrors: false },
      options,
    );
    if (returned) return returned.value;
    throw failure ? failure.error : new ToolCallError(`${call.name}: ${textOf(message.content)}`);
  }

  private async execute(call: RawToolCall, settings: RegistrySettings, options: CallOptions): Promise<CallOutcome> {
    const route = await standalone(this.lookup, settings, options);
    return route.execute(toToolCall({ ...call, id: call.id || newCallId() }));
  }
}

/** @internal */
export async function repairedArguments(
  tool: ScannedTool,
  args: unknown,
  context: Readonly<Record<string, unknown>>,
): Promise<Record<string, unknown>> {
  const call = toToolCall({ name: tool.definition.name, args });
  if (call.problem !== undefined) throw unreadableCall(call.name, call.problem);
  const checked = await checkArguments(tool, call, context);
  if (!checked.ok) throw invalidArguments(call.name, checked.problems);
  return checked.repaired as Record<string, unknown>;
}
