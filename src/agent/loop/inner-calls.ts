import { randomInt } from 'node:crypto';
import { toolMessage } from '../../messages/builders';
import { textOf } from '../../messages/content';
import { toToolCall } from '../../messages/tool-call';
import { Command } from '../../runtime/command';
import type { ToolLookup } from '../../tools/call/call-request';
import { PAUSED } from '../../tools/scan/scanned-tool';
import { journalWithin } from '../log/journal';
import type { Seed } from '../log/records';
import type { Round } from '../log/round';
import { environmentWithin } from './run';
import type { CallInRun, Run } from './run';
import { runCall } from './run-call';

/** What a script gets for the call that it issued at this place. `error` is only what the model would have been told. */
export type InnerResult = { index: number } & ({ data: unknown } | { error: string });

/**
 * The calls of a script, for one entry into the call that runs it. A call that is on record is not made again, and
 * results come in their recorded order, so a script that is run again takes the same course.
 */
export class InnerCalls {
  private issued = 0;
  private delivered = 0;
  private running = 0;
  private wake?: () => void;
  /** Why the script must not go on, for the model; or an error that no policy handled. */
  private stopped?: string;
  private failure?: { error: unknown };

  /** @param tools All that the script can reach. */
  static async open(outer: CallInRun, tools: ToolLookup): Promise<InnerCalls> {
    const journal = journalWithin(outer.run.journal, outer.place);
    const { conversation } = journal;
    if (!conversation.turn)
      await journal.append({ type: 'script', seed: { now: Date.now(), random: randomInt(2 ** 32) } });
    const environment = environmentWithin(outer.active, outer.run.environment);
    return new InnerCalls({ ...outer.run, journal, conversation, environment, tools }, conversation.openRound!);
  }

  private constructor(
    private readonly run: Run,
    private readonly round: Round,
  ) {}

  /** The same on every entry. */
  get seed(): Seed {
    return this.round.script!.seed;
  }

  /** Takes the script's next call. Its place, from 0, is the `index` of its result. */
  issue(name: string, args: unknown): void {
    const index = this.issued++;
    if (this.stopped || this.failure) return;
    const call = toToolCall({ id: String(index + 1), name, args });
    const recorded = this.round.calls[index];
    if (recorded && JSON.stringify(recorded.call) !== JSON.stringify(call)) return this.diverge();
    if (recorded?.result || recorded?.waiting) return;

    const place = { step: 0, index };
    const recording = recorded ? Promise.resolve() : this.run.journal.append({ type: 'call', ...place, call });
    this.running++;
    void recording
      .then(() => runCall(this.run, place))
      .catch((error: unknown) => (this.failure ??= { error }))
      .finally(() => (this.running--, this.wake?.()));
  }

  /** For a script that can do nothing more without a result. Gives none when the script must be ended. */
  async next(): Promise<InnerResult | undefined> {
    const { calls, script } = this.round;
    while (this.delivered === script!.ended.length && this.running > 0 && !this.failure) await this.change();
    const index = script!.ended[this.delivered];
    if (index >= this.issued) this.diverge();
    if (index === undefined || this.stopped || this.failure) return undefined;

    const { message, failed, json } = calls[index].result!;
    const text = textOf(message.content);
    if (failed || message.outcome)
      return void (this.stopped = `The script was stopped at its call of ${message.name}: ${text}`);
    this.delivered++;
    return message.status === 'error' ? { index, error: text } : { index, data: json ? JSON.parse(text) : text };
  }

  /**
   * Waits for the calls under way, and gives what the outer method returns.
   * @param ending How the script ended, unless `next` ended it.
   */
  async finish(ending?: { content: string; status: 'success' | 'error' }): Promise<unknown> {
    while (this.running > 0) await this.change();
    if (this.failure) throw this.failure.error;
    if (!this.stopped && !ending && this.round.pending().length > 0) return PAUSED;
    const unanswered = this.round.pending().map(({ name }) => name);
    const result =
      this.stopped || !ending
        ? { content: this.stopped ?? 'The script never ended.', status: 'error' as const }
        : ending;
    const note =
      unanswered.length > 0
        ? `\n\nThese calls still waited for somebody, and were not run: ${unanswered.join(', ')}`
        : '';
    return new Command({ update: { messages: [toolMessage({ ...result, content: result.content + note })] } });
  }

  private diverge(): void {
    this.stopped ??= 'The script was stopped: when it was run again after a pause, it did not make the same calls.';
  }

  private change(): Promise<void> {
    return new Promise((resolve) => {
      const earlier = this.wake;
      this.wake = (): void => ((this.wake = undefined), earlier?.(), resolve());
    });
  }
}
