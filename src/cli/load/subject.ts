import { AgentExecutor, InMemoryStore, scanToolkits, ToolRegistry, UsageError } from '../../index';
import type { AgentOptions } from '../../index';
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
  const found = await loadModule(project)
    .then((exports) => discover(exports, module, flags.export))
    .catch((error) => Promise.reject(explainMissingKey(error, module)));
  const storage = flags.db ? await openSqlite(flags.db) : undefined;

  if (Array.isArray(found)) {
    const store = storage?.store ?? new InMemoryStore();
    return { tools: scanToolkits(found, { store }), options: { toolkits: found, store }, storage };
  }
  const agent = found instanceof AgentExecutor ? found : undefined;
  const { scanned, settings } = agent?.tools ?? (found as ToolRegistry);
  const store = settings.store ?? storage?.store;
  const tools = new ToolRegistry(new Map(scanned.map((tool) => [tool.definition.name, tool])), { ...settings, store });
  return {
    tools,
    agent,
    storage,
    // A getter, so that listing a registry's tools builds none of its services.
    get options(): Subject['options'] {
      if (agent) return { ...agent.settings.options, store };
      const toolkits = scanned.map((tool) => ({ toolkit: tool.instance(), only: [tool.definition.name] }));
      return { ...settings, toolkits, store };
    },
  };
}

function explainMissingKey(error: unknown, module: string): unknown {
  if (!(error instanceof UsageError && error.message.startsWith('No API key'))) return error;
  return new UsageError(
    `${error.message}\n${module} calls initChatModel as it loads, which needs the key at once. To work without one, ` +
      "give the agent a spec, as in model: 'provider:name', or name a module that only exports the toolkits.",
    { cause: error },
  );
}
