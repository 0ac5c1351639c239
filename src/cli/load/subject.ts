import { AgentExecutor, InMemoryStore, scanToolkits, ToolRegistry } from '../../index';
import type { AgentOptions } from '../../index';
import { deferMissingKeys } from '../../models/init-chat-model';
import { openSqlite } from '../../storage/sqlite';
import type { Storage } from '../../storage/sqlite';
import type { CommandLine } from '../command-line';
import { discover } from './discover';
import { findModule, loadModule } from './load-module';

/** What a command works on. */
export interface Subject {
  tools: ToolRegistry;
  /** The module's own agent, as it made it. */
  agent?: AgentExecutor;
  /** Everything but the model that another agent with the same tools needs. */
  options: Omit<AgentOptions, 'model'>;
  /** The file of `--db`. */
  storage?: Storage;
}

/** Loads the module of a command line. Toolkits alone get a store; an agent or a registry keeps one that it has. */
export async function loadSubject({ command, operands: [module], flags }: CommandLine): Promise<Subject> {
  const project = { entry: findModule(module), tsconfig: flags.tsconfig, asConfigured: command === 'check' };
  deferMissingKeys();
  const found = await discover(await loadModule(project), module, flags.export);
  const storage = flags.db ? await openSqlite(flags.db) : undefined;

  if (Array.isArray(found)) {
    const store = storage?.store ?? new InMemoryStore();
    return { tools: scanToolkits(found, { store }), options: { toolkits: found, store }, storage };
  }
  const agent = found instanceof AgentExecutor ? found : undefined;
  const { list, settings } = agent?.tools ?? (found as ToolRegistry);
  const store = settings.store ?? storage?.store;
  const tools = new ToolRegistry(list, { ...settings, store });
  return {
    tools,
    agent,
    storage,
    // A getter, so that listing a registry's tools builds none of its services.
    get options(): Subject['options'] {
      if (agent) return { ...agent.settings.options, store };
      const toolkits = list.all().map((tool) => ({ toolkit: tool.resolve(), only: [tool.definition.name] }));
      const { locks: _locks, ...shared } = settings;
      return { ...shared, toolkits, store };
    },
  };
}
