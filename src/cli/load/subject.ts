import { relative } from 'node:path';
import { isPromise } from '../../async/promises';
import { AgentExecutor, InMemoryStore, scanToolkits, ToolRegistry } from '../../index';
import type { AgentOptions } from '../../index';
import { deferMissingKeys } from '../../models/init-chat-model';
import { openSqlite } from '../../storage/sqlite';
import type { Storage } from '../../storage/sqlite';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { CommandLine } from '../command-line';
import { note } from '../terminal/output';
import { discover } from './discover';
import type { Discovery } from './discover';
import { findModule, loadModule } from './load-module';
import { mainFileOf, startsNestServer } from './nest-entry';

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
export async function loadSubject(line: CommandLine): Promise<Subject> {
  const { flags } = line;
  deferMissingKeys();
  const found = await find(line);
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
      const toolkits = list.all().map((tool) => ({ toolkit: toolkitOf(tool), only: [tool.definition.name] }));
      const { locks: _locks, ...shared } = settings;
      return { ...shared, toolkits, store };
    },
  };
}

async function find({ command, operands: [module], flags }: CommandLine): Promise<Discovery> {
  const entry = findModule(module);
  const project = { entry, tsconfig: flags.tsconfig, asConfigured: command === 'check' };
  const starts = !['list', 'schema', 'check'].includes(command!) || flags.context !== undefined;
  const nest = (): typeof import('./nest-application') => require('./nest-application');
  const main = startsNestServer(entry) ? entry : !flags.export && mainFileOf(entry);
  if (main) {
    if (main !== entry && starts) note(`Starting the application through ${relative('', main)}, without listening.`);
    const app = await nest().builtBy(() => loadModule({ ...project, entry: main }), starts);
    return nest().offerOf(app, { starts, headers: flags.headers });
  }
  const found = await discover(await loadModule(project), module, flags.export);
  if (!('nestModule' in found)) return found;
  if (starts) note(`No main.ts beside ${module} starts it, so the global guards of one do not apply.`);
  return nest().offerOf(await nest().applicationOf(found.nestModule), { starts, headers: flags.headers });
}

/** The instance, unless its container builds one for each call. */
function toolkitOf({ resolve, owner }: ScannedTool): object {
  const instance = resolve();
  if (!isPromise(instance)) return instance;
  instance.then(undefined, () => {});
  return owner;
}
