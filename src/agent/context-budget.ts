import { UsageError } from '../errors';
import { textOf } from '../messages/content';
import type { Message } from '../messages/message';
import type { ToolDefinition } from '../messages/tool-definition';
import type { ContextBudget } from './agent-options';
import { estimateTokens } from '../messages/estimate-tokens';
import { NO_COMPACTION } from './model-window';
import type { Compaction } from './records';
import type { Run } from './run';
import { summarize } from './summarize';

const TOKENS_PER_IMAGE = 1500;
/** A compaction frees this share of the room, so that many requests extend one prefix before the next one. */
const KEPT_SHARE = 0.5;
const SUMMARY_SHARE = 0.15;
const SHORTEST_PREVIEW = 100;

const counts = new WeakMap<ContextBudget, WeakMap<object, number>>();

/** Compacts the history if the next request would pass the budget. The thread keeps all of it. */
export async function fitBudget(
  run: Run,
  fixed: { system: readonly Message[]; tools: readonly ToolDefinition[] },
): Promise<void> {
  const { agent, window, journal } = run;
  const budget = agent.budget!;
  const cost = costOf(budget);
  const extras = [agent.output?.jsonSchema, agent.serverTools].filter((extra) => extra !== undefined);
  const room = budget.maxTokens - cost([...fixed.system, ...fixed.tools, ...extras]);
  if (cost(window.messages()) <= room) return;

  const summaryTokens = budget.summarize ? Math.floor(room * SUMMARY_SHARE) : 0;
  const compaction = plan(run, { room: room - summaryTokens, cost });
  if (!compaction) {
    throw new UsageError(
      `The system prompt, the tools and the latest user message alone pass the contextBudget of ${budget.maxTokens} tokens. ` +
        'Raise the budget, shorten the message, or send fewer tools with toolSearch.',
    );
  }
  const before = run.conversation.compaction ?? NO_COMPACTION;
  const isDropping = compaction.droppedBefore > before.droppedBefore;
  const written = budget.summarize && isDropping ? await summarize(run, compaction.droppedBefore, summaryTokens) : {};
  await journal.append({ type: 'compaction', ...compaction, summary: before.summary, ...written });
}

type Cost = (items: readonly object[]) => number;

/** Clears old results, then drops old messages, then cuts the latest results, each only as far as is needed. */
function plan({ conversation, window }: Run, { room, cost }: { room: number; cost: Cost }): Compaction | undefined {
  const { messages } = conversation;
  const { droppedBefore, clearedBefore, cut } = conversation.compaction ?? NO_COMPACTION;
  const next: Compaction = { droppedBefore, clearedBefore, cut };
  const costAt = (index: number): number => cost([window.viewOf(index, next)]);
  const total = (): number =>
    messages
      .slice(next.droppedBefore)
      .reduce((sum, _, at) => sum + costAt(next.droppedBefore + at), cost(window.opening(next)));
  const latest = messages.findLastIndex(({ role }) => role !== 'tool');
  const target = room * KEPT_SHARE;

  let used = total();
  for (let index = Math.max(clearedBefore, droppedBefore); index < latest && used > target; index++) {
    used -= costAt(index);
    next.clearedBefore = index + 1;
    used += costAt(index);
  }

  // A call and its results go together, and so does the rest of a turn that is already over.
  const { messageAt } = conversation.turn!;
  const isBoundary = (index: number): boolean =>
    index < messageAt ? messages[index].role === 'user' : messages[index].role !== 'tool';
  while (used > target && next.droppedBefore < latest) {
    while (used > target && next.droppedBefore < latest) {
      do used -= costAt(next.droppedBefore++);
      while (next.droppedBefore < latest && !isBoundary(next.droppedBefore));
    }
    used = total();
  }

  let chars = messages.slice(latest + 1).reduce((longest, { content }) => Math.max(longest, textOf(content).length), 0);
  while (used > room && chars > SHORTEST_PREVIEW) {
    chars = Math.floor(chars * Math.min(0.8, Math.max(0.25, room / used)));
    next.cut = { before: messages.length, chars };
    used = total();
  }
  if (used > room) next.clearedBefore = messages.length;
  if (total() > room && messages[latest].role === 'assistant') next.droppedBefore = messages.length;
  return total() > room ? undefined : next;
}

function costOf(budget: ContextBudget): Cost {
  if (!counts.has(budget)) counts.set(budget, new WeakMap());
  const known = counts.get(budget)!;
  const count = budget.countTokens ?? estimateTokens;
  const measure = (item: object): number => {
    const { content, ...rest } = item as Partial<Message>;
    const images = Array.isArray(content) ? content.filter((part) => part.type === 'image').length : 0;
    // The rest is counted as JSON, with some room for the frame that a provider puts around it.
    const tokens = count(textOf(content ?? '')) + count(JSON.stringify(rest)) + 12 + images * TOKENS_PER_IMAGE;
    known.set(item, tokens);
    return tokens;
  };
  return (items) => items.reduce((sum: number, item) => sum + (known.get(item) ?? measure(item)), 0);
}
