import { UsageError } from '../../errors';
import { textOf } from '../../messages/content';
import type { ChatModel } from '../../models/chat-model';
import type { ToolLookup } from '../../tools/call-site';
import { enabledTools } from '../../tools/checks';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ToolRegistry } from '../../tools/tool-registry';
import type { AgentOptions } from '../agent-options';
import { builtInTool } from './built-in-tool';
import type { BuiltInTool } from './built-in-tool';
import { READ_RESULT } from './read-result';
import type { CallPlace } from '../records';
import type { Run } from '../run';
import { SEARCH_TOOLS, ToolSearch } from './tool-search';

type Definitions = readonly ToolDefinition[];

/** What most providers take, and so the limit for tool search where the model states none. */
const USUAL_MAX_TOOLS = 128;

/** Decides which tools the model is shown on each step: the agent's own, and the two that are built in. */
export class Catalogue {
  /** The name of the tool that reads large results. Absent if the provider has no room for one more tool. */
  readonly reader?: string;
  /** The list for every step, when it cannot vary. */
  readonly constant?: Definitions;
  readonly search?: ToolSearch;
  private readonly builtIn = new Map<string, BuiltInTool>();
  private readonly searcher?: string;
  private readonly maxTools: number;
  private last: Definitions = [];
  private readonly extended = new WeakMap<Definitions, Definitions>();

  constructor(
    private readonly registry: ToolRegistry,
    model: ChatModel,
    toolSearch: AgentOptions['toolSearch'],
  ) {
    const { scanned } = registry;
    this.maxTools = model.info?.maxTools ?? (toolSearch ? USUAL_MAX_TOOLS : Infinity);
    if (toolSearch) {
      this.search = new ToolSearch(registry, toolSearch === true ? {} : toolSearch, this.maxTools - 2);
      this.searcher = this.addBuiltIn(SEARCH_TOOLS);
    } else if (scanned.length > this.maxTools) {
      throw new UsageError(
        `The agent has ${scanned.length} tools, and ${model.info?.provider} takes at most ${this.maxTools} in a request. ` +
          'Set toolSearch: true, which sends only the tools that a conversation needs.',
      );
    } else if (!scanned.some((tool) => tool.options.enabled)) this.constant = Object.freeze(registry.definitions());
    if (toolSearch || scanned.length < this.maxTools) this.reader = this.addBuiltIn(READ_RESULT);
  }

  /** The same tools give the same list, whose wire form the model then reuses. */
  async choose(run: Run): Promise<Definitions> {
    const { conversation, journal } = run;
    const { turn, messages } = conversation;
    if (this.search && !turn!.matched) {
      const matches = await this.search.find(textOf(messages[turn!.messageAt]?.content ?? ''), run.environment);
      await journal.append({ type: 'tools', names: matches.map(({ name }) => name) });
    }
    const chosen = (await this.visible(run)).map((tool) => tool.definition);
    if (this.searcher) chosen.unshift(this.builtIn.get(this.searcher)!.definition());
    const isSame = chosen.length === this.last.length && chosen.every((tool, index) => tool === this.last[index]);
    return isSame ? this.last : (this.last = Object.freeze(chosen));
  }

  withReader(tools: Definitions): Definitions {
    if (!this.reader) return tools;
    if (!this.extended.has(tools)) {
      this.extended.set(tools, Object.freeze([...tools, this.builtIn.get(this.reader)!.definition()]));
    }
    return this.extended.get(tools)!;
  }

  /** Any enabled tool can be called, whether or not tool search has loaded it. */
  lookup(run: Run, place: CallPlace): ToolLookup {
    return {
      find: (name) => this.registry.lookup.find(name) ?? this.builtIn.get(name)?.boundTo({ run, place }),
      offered: async () => [
        ...(this.searcher ? [this.searcher] : []),
        ...(await this.visible(run)).map((tool) => tool.definition.name),
      ],
    };
  }

  private visible({ conversation, environment }: Run): Promise<ScannedTool[]> {
    return enabledTools(this.search?.inUse(conversation.loadedTools) ?? this.registry.scanned, environment);
  }

  private addBuiltIn(spec: Parameters<typeof builtInTool>[0]): string {
    let { name } = spec;
    while (this.registry.has(name)) name += '_';
    this.builtIn.set(name, builtInTool({ ...spec, name }));
    return name;
  }
}
