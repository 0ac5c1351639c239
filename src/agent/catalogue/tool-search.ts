import { UsageError } from '../../errors';
import { checkOptions, COUNT, isFunction } from '../../options/check-options';
import { enabledTools } from '../../tools/call/checks';
import type { Environment } from '../../tools/environment';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { ToolDefinition } from '../../messages/tool-definition';
import { MeaningIndex } from '../../search/meaning-index';
import type { ToolRegistry } from '../../tools/tool-registry';
import type { ToolSearchOptions } from '../agent-options';

/** Finds the tools that a conversation needs in a catalogue too large to send. */
export class ToolSearch {
  private readonly pinned: ReadonlySet<string>;
  private readonly limit: number;
  private readonly embed: ToolSearchOptions['embed'];
  private readonly meanings = new WeakMap<readonly ScannedTool[], MeaningIndex>();

  /** @param room How many pinned and loaded tools fit in a request. */
  constructor(
    private readonly registry: ToolRegistry,
    options: ToolSearchOptions,
    private readonly room: number,
  ) {
    checkOptions('toolSearch', options, {
      pinned: [Array.isArray, 'a list of tool names'],
      limit: COUNT,
      embed: [isFunction, 'a function from texts to vectors'],
    });
    this.pinned = new Set(options.pinned?.map((name) => registry.get(name).name));
    if (this.pinned.size >= room)
      throw new UsageError(`toolSearch: pin fewer than ${room} tools, to leave room for others.`);
    this.limit = Math.min(options.limit ?? 10, room - this.pinned.size);
    this.embed = options.embed;
  }

  /** The pinned tools, then the loaded ones. Those loaded longest ago make way only when the provider's limit is reached. */
  inUse(loaded: ReadonlyMap<string, number>): ScannedTool[] {
    const names = [...loaded.keys()].filter((name) => !this.pinned.has(name) && this.registry.has(name));
    const latest = new Set(
      names.toSorted((a, b) => loaded.get(a)! - loaded.get(b)!).slice(this.pinned.size - this.room),
    );
    return [...this.pinned, ...names.filter((name) => latest.has(name))].flatMap(
      (name) => this.registry.lookup.find(name) ?? [],
    );
  }

  /** The best matches among the tools that are enabled. */
  async find(query: string, environment: Environment): Promise<ToolDefinition[]> {
    if (query.trim() === '') return [];
    const ranked = await this.rank(query);
    const found: ScannedTool[] = [];
    for (let from = 0; from < ranked.length && found.length < this.limit; from += this.limit) {
      const batch = ranked.slice(from, from + this.limit).flatMap(({ name }) => this.registry.lookup.find(name) ?? []);
      found.push(...(await enabledTools(batch, environment)));
    }
    return found.slice(0, this.limit).map((tool) => tool.definition);
  }

  private async rank(query: string): Promise<ToolDefinition[]> {
    const { registry, meanings, embed } = this;
    if (!embed) return registry.search(query, { limit: Infinity });
    if (!meanings.has(registry.scanned))
      meanings.set(registry.scanned, new MeaningIndex(registry.definitions(), embed));
    return meanings.get(registry.scanned)!.rank(query);
  }
}
