import { UsageError } from '../../errors';
import { textOf } from '../../messages/content';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ChatModel } from '../../models/chat-model';
import type { ToolLookup } from '../../tools/call/call-request';
import { enabledTools, isGuarded } from '../../tools/call/checks';
import type { Environment } from '../../tools/environment';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { ToolRegistry } from '../../tools/tool-registry';
import type { AgentOptions } from '../agent-options';
import type { Conversation } from '../log/conversation';
import type { Journal } from '../log/journal';
import type { ToolSearch } from './tool-search';

type Definitions = readonly ToolDefinition[];

/** What most providers take, and so the limit for tool search where the model states none. */
const USUAL_MAX_TOOLS = 128;

/** A tool of the agent's own. It is put together on first use, under a name that none of the application's has. */
export interface BuiltInTool {
  name: string;
  named(name: string): ScannedTool;
}

/** The tool that runs scripts. Its description declares the tools that are offered beside it. */
export interface ScriptRunner {
  tool: BuiltInTool;
  describe(offered: readonly ScannedTool[]): string;
}

interface CatalogueOptions {
  model: ChatModel;
  toolSearch: AgentOptions['toolSearch'];
  builtIn: { reader: BuiltInTool; searcher: BuiltInTool; scripts?: ScriptRunner };
}

/** Decides which tools the model is shown on each step: the application's, and those that are built in. */
export class Catalogue {
  /** The name of the tool that reads large results. Absent if the provider has no room for one more tool. */
  readonly reader?: string;
  /** The list for every step, when it cannot vary. */
  readonly constant?: Definitions;
  readonly search?: ToolSearch;
  private readonly builtIn = new Map<string, BuiltInTool>();
  private readonly searcher?: string;
  private readonly scripts?: { name: string; runner: ScriptRunner };
  private last?: { tools: readonly ScannedTool[]; definitions: Definitions };
  private readonly extended = new WeakMap<Definitions, Definitions>();

  constructor(
    private readonly registry: ToolRegistry,
    { model, toolSearch, builtIn }: CatalogueOptions,
  ) {
    const { list, scanned, settings } = registry;
    const maxTools = model.info?.maxTools ?? (toolSearch ? USUAL_MAX_TOOLS : Infinity);
    this.scripts = builtIn.scripts && { name: this.addBuiltIn(builtIn.scripts.tool), runner: builtIn.scripts };
    const room = maxTools - this.builtIn.size;
    if (toolSearch) {
      const loaded: typeof import('./tool-search') = require('./tool-search');
      this.search = new loaded.ToolSearch(registry, toolSearch === true ? {} : toolSearch, room - 2);
      this.searcher = this.addBuiltIn(builtIn.searcher);
    } else if (scanned.length > room) {
      throw new UsageError(
        `The agent has ${scanned.length + this.builtIn.size} tools, and ${model.info?.provider} takes at most ${maxTools} in a request. ` +
          'Set toolSearch: true, which sends only the tools that a conversation needs.',
      );
    } else if (!list.canChange && !scanned.some((tool) => isGuarded(tool, settings)))
      this.constant = this.definitionsOf(scanned);
    if (toolSearch || scanned.length < room) this.reader = this.addBuiltIn(builtIn.reader);
    if (!toolSearch) list.capacity = maxTools - this.builtIn.size;
  }

  /**
   * The same tools give the same list, whose wire form the model then reuses.
   * @param forced The name of a tool that the model must call, which tool search must therefore load.
   */
  async choose(journal: Journal, environment: Environment, forced?: string): Promise<Definitions> {
    const { turn, transcript } = journal.conversation;
    if (this.search && !turn!.matched) {
      const matches = await this.search.find(textOf(transcript.messages[turn!.messageAt]?.content ?? ''), environment);
      await journal.append({ type: 'tools', names: [...matches.map(({ name }) => name), ...(forced ? [forced] : [])] });
    }
    const tools = await this.visible(journal.conversation, environment);
    const { last } = this;
    const isSame = tools.length === last?.tools.length && tools.every((tool, index) => tool === last.tools[index]);
    return (isSame ? last : (this.last = { tools, definitions: this.definitionsOf(tools) })).definitions;
  }

  withReader(tools: Definitions): Definitions {
    if (!this.reader) return tools;
    if (!this.extended.has(tools))
      this.extended.set(tools, Object.freeze([...tools, this.find(this.reader)!.definition]));
    return this.extended.get(tools)!;
  }

  /** Any enabled tool can be called, whether or not tool search has loaded it. */
  find(name: string): ScannedTool | undefined {
    return this.registry.lookup.find(name) ?? this.builtIn.get(name)?.named(name);
  }

  lookup(conversation: Conversation): ToolLookup {
    return {
      find: (name) => this.find(name),
      offered: async (environment) => [
        ...(this.searcher ? [this.searcher] : []),
        ...(await this.visible(conversation, environment)).map((tool) => tool.definition.name),
        ...(this.scripts ? [this.scripts.name] : []),
      ],
    };
  }

  private definitionsOf(tools: readonly ScannedTool[]): Definitions {
    const { searcher, scripts } = this;
    const definitions = tools.map((tool) => tool.definition);
    if (searcher) definitions.unshift(this.find(searcher)!.definition);
    if (scripts) {
      const description = scripts.runner.describe(tools);
      definitions.push(Object.freeze({ ...this.find(scripts.name)!.definition, description }));
    }
    return Object.freeze(definitions);
  }

  private visible({ sight }: Conversation, environment: Environment): Promise<ScannedTool[]> {
    return enabledTools(this.search?.inUse(sight.loadedTools) ?? this.registry.scanned, environment);
  }

  private addBuiltIn(tool: BuiltInTool): string {
    let { name } = tool;
    while (this.registry.has(name)) name += '_';
    this.builtIn.set(name, tool);
    this.registry.list.reserve(name);
    return name;
  }
}
