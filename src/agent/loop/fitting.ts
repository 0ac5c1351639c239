import { ModelError, UsageError } from '../../errors';
import type { Message } from '../../messages/message';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ChatModel, ModelReply } from '../../models/chat-model';
import { refusers } from '../../models/refusals';
import type { Compaction, Entry, Withheld } from '../log/records';
import { NONE_WITHHELD } from '../log/sight';
import { isEmptyReply } from '../log/transcript';
import { hasMedia } from '../window/model-window';
import type { View } from '../window/model-window';
import { counted } from './generate';
import type { Run } from './run';

// A conversation that the provider takes as it is needs none of these files.
const planning = (): typeof import('../window/plan-compaction') => require('../window/plan-compaction');
const withholding = (): typeof import('../window/withholding') => require('../window/withholding');
const summaries = (): typeof import('./summarize') => require('./summarize');

const SUMMARY_SHARE = 0.15;
/** The share of a model's window that a request may take. The rest is for the answer. */
const REQUEST_SHARE = 0.85;

/** The name under which a thread remembers what a model takes. */
export function modelKeyOf(info: ChatModel['info']): string {
  return info ? `${info.provider}:${info.model}` : 'custom';
}

export function tokenLimitOf(run: Run): number {
  const { limits } = run.conversation.sight;
  return Math.min(
    run.agent.budget?.maxTokens ?? Infinity,
    (limits.size > 0 && limits.get(modelKeyOf(run.model.info))) || Infinity,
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
  private lighter?: Withheld[];
  /** The model that refused, which may stand in for the run's own. */
  private refuser?: string;
  private readonly wasted: Entry[] = [];

  constructor(
    private readonly run: Run,
    private readonly fixed: { system: readonly Message[]; tools: readonly ToolDefinition[] },
  ) {
    const { compaction, withheld } = run.conversation.sight;
    this.limit = tokenLimitOf(run);
    this.view = {
      compaction,
      withheld: (withheld.size > 0 && withheld.get(modelKeyOf(run.model.info))) || NONE_WITHHELD,
    };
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
    if (!(error instanceof ModelError)) return false;
    // Waiting does not help a request that passes a rate limit by itself.
    const refused = error.refused ?? (error.tokens?.sent && this.wasStuck() ? 'overflow' : undefined);
    if (!refused) return false;
    if (this.recalls(error)) return true;
    if (refused === 'content') return this.withholdMore();
    if (!error.tokens && (error.status === 413 || /\bbytes\b/.test(error.message))) {
      this.lighter ??= withholding().lighteningAttempts(this.run.conversation, this.view);
      if (this.withhold(this.lighter.shift())) return true;
    }
    const compaction = await this.smaller(this.limitAfter(error), false);
    if (compaction) this.view = { ...this.view, compaction };
    return compaction !== undefined;
  }

  /**
   * Says whether a reply stands. Some filters answer with an empty refusal in place of an error. That ends its turn,
   * but in the next one it is the history that may be at fault.
   */
  accepts({ finish, message, usage }: ModelReply): boolean {
    if (finish !== 'refusal' || message.content || message.serverToolCalls?.length || !this.wasStuck()) return true;
    const canTry = this.recalls(message) || this.withholdMore();
    if (canTry) this.wasted.push({ type: 'usage', usage: counted(usage) });
    else this.view = { ...this.view, withheld: this.stored.withheld };
    return !canTry;
  }

  /** The records of what the accepted request has shown. */
  learnt(): Entry[] {
    const { view, stored, learntLimit } = this;
    if (view === stored) return [];
    const model = this.refuser!;
    const entries = [...this.wasted];
    if (learntLimit) entries.push({ type: 'limit', model, tokens: learntLimit });
    if (view.compaction !== stored.compaction) entries.push({ type: 'compaction', ...view.compaction });
    if (view.withheld !== stored.withheld) entries.push({ type: 'withhold', model, ...view.withheld });
    return entries;
  }

  /** This turn has failed once, or the one before it came to no answer. Without a thread, that is never made good. */
  private wasStuck(): boolean {
    const { conversation, journal } = this.run;
    const { turn, transcript } = conversation;
    const earlier = transcript.messages.slice(0, turn!.messageAt).filter(({ role }) => role !== 'system');
    const last = earlier.at(-1);
    if (turn!.hasFailed || (last && (last.role !== 'assistant' || isEmptyReply(last)))) return true;
    return !journal.root.thread && earlier.some(isEmptyReply);
  }

  /** Notes which model has refused. Says whether the thread knows what to withhold from it, and has yet to try that. */
  private recalls(refusal: object): boolean {
    const isFirst = this.refuser === undefined;
    this.refuser = modelKeyOf(refusers.get(refusal) ?? this.run.model.info);
    const known = this.run.conversation.sight.withheld.get(this.refuser);
    if (!isFirst || !known || known === this.view.withheld) return false;
    this.stored = { ...this.stored, withheld: known };
    return this.withhold(known);
  }

  private withholdMore(): boolean {
    this.attempts ??= withholding().withholdingAttempts(this.run.conversation, this.view);
    return this.withhold(this.attempts.shift());
  }

  private withhold(withheld: Withheld | undefined): boolean {
    if (withheld) this.view = { ...this.view, withheld };
    return withheld !== undefined;
  }

  /** In our own count: the stated window, scaled by how the provider counted, and in any case less than was refused. */
  private limitAfter({ tokens: { limit, sent } = {} }: ModelError): number {
    const [fixed, messages] = [this.fixedCost(), this.messageCost()];
    const scale = sent ? Math.min(Math.max((fixed + messages) / sent, 0.5), 2.5) : 1;
    const stated = limit ? Math.floor(limit * scale * REQUEST_SHARE) : undefined;
    const next = Math.min(stated ?? Infinity, Math.floor(fixed + messages * (this.overflows++ === 0 ? 0.75 : 0.5)));
    // The size of an image or a file is anybody's guess, so a request that holds one says nothing about the window.
    this.learntLimit = this.run.window.messages(this.view).some(hasMedia) ? stated : next;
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
