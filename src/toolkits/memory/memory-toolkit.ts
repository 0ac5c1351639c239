import { createHash } from 'node:crypto';
import { Arg, InjectRuntime, Tool, ToolException, Toolkit, UsageError } from '../../index';
import type { StoreItem, ToolRuntime } from '../../index';
import { isFunction } from '../../options/check-options';
import { checkedLimits } from '../options';

interface MemoryLimits {
  /** How many memories one namespace may hold. Default: 1,000. */
  maxMemories?: number;
  /** How many memories one `recall` gives. Default: 20. */
  maxResults?: number;
}

export interface MemoryOptions<Context = Record<string, unknown>> extends MemoryLimits {
  /** Whose memories these are. An empty or missing part is an error. Default: `['users', context.userId]`. */
  namespace?: (context: Readonly<Context>) => readonly (string | number)[];
}

interface Memory {
  text: string;
}

/**
 * The tools `remember`, `recall` and `forget`, over the agent's store. The context alone decides whose memories they reach.
 *
 * @example new MemoryToolkit({ namespace: (context: Session) => [context.tenantId, context.userId] })
 */
@Toolkit()
export class MemoryToolkit<Context = Record<string, unknown>> {
  private readonly ownerOf: (context: Readonly<Context>) => readonly unknown[];
  private readonly limits: Required<MemoryLimits>;

  constructor(options: MemoryOptions<Context> = {}) {
    this.ownerOf = options.namespace ?? ((context) => ['users', (context as { userId?: unknown }).userId]);
    this.limits = checkedLimits('MemoryToolkit', options as MemoryLimits, {
      defaults: { maxMemories: 1000, maxResults: 20 },
      others: { namespace: [isFunction, 'a function of the context'] },
    });
  }

  @Tool({
    description: 'Save one fact about the user for later conversations.',
    handleToolError: true,
    idempotent: true,
    // Calls that came at once would all find room for one more.
    lock(this: MemoryToolkit, _args, runtime) {
      return `toolwright:memory:${JSON.stringify(this.namespaceOf(runtime))}`;
    },
  })
  async remember(
    @Arg('text', { type: () => String, description: 'A sentence that stands alone.', pattern: '\\S', maxLength: 2000 })
    text: string,
    @InjectRuntime() runtime: ToolRuntime<Context>,
  ): Promise<{ id: string }> {
    const namespace = this.namespaceOf(runtime);
    // The same fact gets the same id, so a repeated call adds nothing.
    const id = createHash('sha256').update(text.trim().replace(/\s+/g, ' ').normalize()).digest('hex').slice(0, 12);
    const { maxMemories } = this.limits;
    const [last] = await runtime.store.search(namespace, { offset: maxMemories - 1, limit: 1 });
    if (last && !(await runtime.store.get(namespace, id))) {
      throw new ToolException(`The limit of ${maxMemories} memories is reached. Forget one first.`);
    }
    await runtime.store.put(namespace, id, { text: text.trim() } satisfies Memory);
    return { id };
  }

  @Tool({ description: 'Look up saved facts about the user.', handleToolError: true, readOnly: true })
  async recall(
    @Arg('query', {
      type: () => String,
      description: 'Words to look for. Leave it out for the latest facts.',
      optional: true,
      maxLength: 2000,
    })
    query: string | undefined,
    @InjectRuntime() runtime: ToolRuntime<Context>,
  ): Promise<{ memories: { id: string; text: string; savedAt: string }[]; note?: string }> {
    const namespace = this.namespaceOf(runtime);
    const { maxMemories, maxResults } = this.limits;
    const isSearch = Boolean(query?.trim());
    const found = await runtime.store.search<Memory>(namespace, {
      query,
      limit: isSearch ? maxResults + 1 : maxMemories,
    });
    // A search also covers longer namespaces, which belong to others.
    const own = found.filter((item) => item.namespace.length === namespace.length);
    if (!isSearch) own.sort((first, second) => second.updatedAt.getTime() - first.updatedAt.getTime());

    const memories = own.slice(0, maxResults).map(shown);
    if (own.length > maxResults) return { memories, note: 'There are more. Look for particular words.' };
    if (own.length === 0 && isSearch) return { memories, note: 'Nothing matches. Try other words, or no query.' };
    return { memories };
  }

  @Tool({ description: 'Delete a saved fact that is wrong or no longer wanted.', handleToolError: true })
  async forget(
    @Arg('id', { type: () => String, description: 'From recall or remember.', maxLength: 100 }) id: string,
    @InjectRuntime() runtime: ToolRuntime<Context>,
  ): Promise<string> {
    const namespace = this.namespaceOf(runtime);
    const key = id.trim().toLowerCase();
    if (!(await runtime.store.get(namespace, key)))
      throw new ToolException('No memory has that id. Use recall to find it.');
    await runtime.store.delete(namespace, key);
    return 'Forgotten.';
  }

  private namespaceOf({ context }: ToolRuntime<Context>): string[] {
    const parts = this.ownerOf(context);
    const isPart = (part: unknown): boolean =>
      Number.isSafeInteger(part) || (typeof part === 'string' && part.trim() !== '');
    if (Array.isArray(parts) && parts.length > 0 && [...parts].every(isPart)) return [...parts.map(String), 'memories'];
    throw new UsageError(
      'MemoryToolkit cannot tell whose memories these are: a part of its namespace is empty or missing. ' +
        'Pass { context: { userId } }, or what its `namespace` option reads.',
    );
  }
}

function shown({ key, value, updatedAt }: StoreItem<Memory>): { id: string; text: string; savedAt: string } {
  return { id: key, text: value.text, savedAt: updatedAt.toISOString() };
}
