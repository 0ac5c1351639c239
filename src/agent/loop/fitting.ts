import { ModelError, UsageError } from '../../errors';
import type { Message } from '../../messages/message';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { Compaction, Entry, Withheld } from '../log/records';
import { NONE_WITHHELD } from '../log/sight';
import type { View } from '../window/model-window';
import type { Run } from './run';

// A conversation that the provider takes as it is needs none of these files.
const planning = (): typeof import('../window/plan-compaction') => require('../window/plan-compaction');
const withholding = (): typeof import('../window/withholding') => require('../window/withholding');
const summaries = (): typeof import('./summarize') => require('./summarize');

const SUMMARY_SHARE = 0.15;
/** The share of a model's window that a request may take. The rest is for the answer. */
const REQUEST_SHARE = 0.85;

/** The name under which a thread remembers what a model takes. */
export function modelKeyOf({ model: { info } }: Run): string {
  return info ? `${info.provider}:${info.model}` : 'custom';
}

export function tokenLimitOf(run: Run): number {
  const { limits } = run.conversation.sight;
  return Math.min(
    run.agent.budget?.maxTokens ?? Infinity,
    (limits.size > 0 && limits.get(modelKeyOf(run))) || Infinity,
  );
}

/**
 * Finds a view of the conversation that the provider takes, for one model call. What it tries after a refusal is
 * written down only with the reply that proves it right, so a refusal for another reason hides nothing for good.
 */
export class Fitting {
  view: View;
  private stored: View;
  private readonly limit: number;
  private learntLimit?: number;
  private overflows = 0;
  private attempts?: Withheld[];

  constructor(
    private readonly run: Run,
    private readonly fixed: { system: readonly Message[]; tools: readonly ToolDefinition[] },
  ) {
    const { compaction, withheld } = run.conversation.sight;
    this.limit = tokenLimitOf(run);
    this.view = { compaction, withheld: (withheld.size > 0 && withheld.get(modelKeyOf(run))) || NONE_WITHHELD };
    this.stored = this.view;
  }

  isOverLimit(): boolean {
    return this.limit < Infinity && this.fixedCost() + this.messageCost() > this.limit;
  }

  /** Keeps to the budget, or to the limit that the thread has learnt, before the provider is asked. */
  async compact(): Promise<void> {
    const { agent, journal, conversation } = this.run;
    const compaction = await this.smaller(this.limit, this.limit === agent.budget?.maxTokens);
    if (compaction) await journal.append({ type: 'compaction', ...compaction });
    this.view = this.stored = { ...this.view, compaction: conversation.sight.compaction };
  }

  /** Takes the error of a model call, and says whether there is a smaller view to try. */
  async sendLess(error: unknown): Promise<boolean> {
    if (!(error instanceof ModelError) || !error.refused) return false;
    if (error.refused === 'overflow') {
      const compaction = await this.smaller(this.limitAfter(error), false);
      if (compaction) this.view = { ...this.view, compaction };
      return compaction !== undefined;
    }
    const withheld = (this.attempts ??= withholding().withholdingAttempts(this.run.conversation, this.view)).shift();
    if (withheld) this.view = { ...this.view, withheld };
    return withheld !== undefined;
  }

  /** The records of what the accepted request has shown. */
  learnt(): Entry[] {
    const { view, stored, learntLimit } = this;
    if (view === stored) return [];
    const model = modelKeyOf(this.run);
    const entries: Entry[] = [];
    if (learntLimit) entries.push({ type: 'limit', model, tokens: learntLimit });
    if (view.compaction !== stored.compaction) entries.push({ type: 'compaction', ...view.compaction });
    if (view.withheld !== stored.withheld) entries.push({ type: 'withhold', model, ...view.withheld });
    return entries;
  }

  /** In our own count: the stated window, scaled by how the provider counted, and in any case less than was refused. */
  private limitAfter({ tokens: { limit, sent } = {} }: ModelError): number {
    const [fixed, messages] = [this.fixedCost(), this.messageCost()];
    const scale = sent ? Math.min(Math.max((fixed + messages) / sent, 0.5), 2.5) : 1;
    const stated = limit ? Math.floor(limit * scale * REQUEST_SHARE) : undefined;
    const next = Math.min(stated ?? Infinity, Math.floor(fixed + messages * (this.overflows++ === 0 ? 0.75 : 0.5)));
    // The size of a file is anybody's guess, so a request that holds one says nothing about the window.
    const hasFile = this.run.window
      .messages(this.view)
      .some(({ content }) => typeof content !== 'string' && content.some(({ type }) => type === 'file'));
    this.learntLimit = hasFile ? stated : next;
    return next;
  }

  /** Gives nothing if no less can be shown. The application's own budget is a rule, and a learnt limit only a guess. */
  private async smaller(limit: number, isBudget: boolean): Promise<Compaction | undefined> {
    const { run, view } = this;
    const { agent, window } = run;
    const room = limit - this.fixedCost();
    const summaryTokens = agent.budget?.summarize ? Math.max(0, Math.floor(room * SUMMARY_SHARE)) : 0;
    const space = { room: room - summaryTokens, cost: agent.cost, mayCutRequest: !isBudget };
    const { compaction, fits } = planning().planCompaction(window, view, space);
    if (!fits && isBudget) {
      throw new UsageError(
        `The system prompt, the tools${summaryTokens > 0 ? ', the room for a summary' : ''} and the latest user message alone pass the contextBudget of ${limit} tokens. ` +
          'Raise the budget, shorten the message, or send fewer tools with toolSearch.',
      );
    }
    if (this.messageCost({ ...view, compaction }) >= this.messageCost()) return undefined;
    if (summaryTokens === 0 || compaction.droppedBefore === view.compaction.droppedBefore) return compaction;
    const summary = await summaries().summarize(run, view, { upTo: compaction.droppedBefore, limit, summaryTokens });
    return { ...compaction, summary };
  }

  private fixedCost(): number {
    const { output, serverTools, catalogue, cost } = this.run.agent;
    const extras = [output?.jsonSchema, serverTools].filter((extra) => extra !== undefined);
    return cost(this.fixed.system) + cost(catalogue.withReader(this.fixed.tools)) + cost(extras);
  }

  private messageCost(view = this.view): number {
    return this.run.agent.cost(this.run.window.messages(view));
  }
}
