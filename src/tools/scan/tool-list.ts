import type { ServiceContainer } from '../../container/container';
import { ChangingToolkit } from './changing-toolkit';
import type { ScannedTool } from './scanned-tool';
import { scan } from './scanner';
import type { ToolkitEntry } from './scanner';

/** A registry's tools. It looks for changes when it is read, so a changing toolkit keeps no registry alive. */
export class ToolList {
  /** Tools that come later are left out once there are this many. */
  capacity = Infinity;
  private readonly tools: Map<string, ScannedTool>;
  private list: readonly ScannedTool[];
  /** For each changing toolkit, what it held when it was last scanned. */
  private readonly seen = new Map<ChangingToolkit, readonly object[]>();
  /** A name keeps its first owner for good, so that a call which waits for approval cannot come to mean another tool. */
  private readonly owners = new Map<string, ChangingToolkit | 'fixed'>();

  constructor(
    entries: readonly ToolkitEntry[],
    private readonly container: ServiceContainer,
    report: (mistake: string) => void,
  ) {
    const flat = entries.flatMap((entry) => (entry instanceof ChangingToolkit ? entry.toolkits : [entry]));
    this.tools = scan(flat, container, report);
    this.list = [...this.tools.values()];
    for (const name of this.tools.keys()) this.reserve(name);
    for (const source of entries.filter((entry) => entry instanceof ChangingToolkit)) {
      this.seen.set(source, source.toolkits);
      for (const name of scan(source.toolkits, container, report).keys()) this.owners.set(name, source);
    }
  }

  get canChange(): boolean {
    return this.seen.size > 0;
  }

  /** The same list until something changes. New tools come last. */
  all(): readonly ScannedTool[] {
    for (const [source, toolkits] of this.seen) if (source.toolkits !== toolkits) this.follow(source);
    return this.list;
  }

  find(name: string): ScannedTool | undefined {
    if (this.canChange) this.all();
    return this.tools.get(name);
  }

  /** Keeps a name from the tools that come later. */
  reserve(name: string): void {
    this.owners.set(name, 'fixed');
  }

  private follow(source: ChangingToolkit): void {
    const { tools, owners } = this;
    this.seen.set(source, source.toolkits);
    const found = new Map<string, ScannedTool>();
    for (const toolkit of source.toolkits) {
      const mistakes: string[] = [];
      const scanned = scan([toolkit], this.container, (mistake) => mistakes.push(mistake));
      if (mistakes.length > 0) source.report(mistakes.join(' '));
      else for (const [name, tool] of scanned) found.set(name, tool);
    }
    for (const [name, owner] of owners) if (owner === source && !found.has(name)) tools.delete(name);
    for (const [name, tool] of found) {
      if ((owners.get(name) ?? source) !== source) {
        source.report(`"${name}" is the name of another tool. Give its toolkit a prefix.`);
      } else if (!tools.has(name) && tools.size >= this.capacity) {
        source.report(`The model has no room for "${name}". Set toolSearch: true.`);
      } else {
        owners.set(name, source);
        tools.set(name, tool);
      }
    }
    this.list = [...tools.values()];
  }
}
