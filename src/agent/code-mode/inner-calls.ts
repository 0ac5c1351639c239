import { KeyedSemaphore } from '../../async/keyed-semaphore';
import { ToolwrightError } from '../../errors';
import { textOf } from '../../messages/content';
import type { ToolCall } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import type { Delivery, IssuedCall } from '../../sandbox/run-script';
import type { ToolLookup } from '../../tools/call/call-request';
import { mustNotRepeat } from '../../tools/call/feedback';
import { journalWithin } from '../log/journal';
import type { Round } from '../log/round';
import { environmentWithin } from '../loop/run';
import type { CallInRun, Run } from '../loop/run';
import { runCall } from '../loop/run-call';

const CALLS_AT_ONCE = 32;

/**
 * The calls of a script, for one entry into the call that runs it. A call that is on record is not made again, and
 * results come in their recorded order, so a script that is run again takes the same course.
 */
export class InnerCalls {
  /** Why the script must not go on, for the model. */
  stopped?: string;
  private failure?: { error: unknown };
  private issued = 0;
  private delivered = 0;
  private running = 0;
  private wake?: () => void;
  private readonly line = new KeyedSemaphore(CALLS_AT_ONCE);

  /** @param tools All that the script can reach. */
  static async open(outer: CallInRun, tools: ToolLookup): Promise<InnerCalls> {
    const journal = journalWithin(outer.run.journal, outer.place);
    const { conversation } = journal;
    if (!conversation.turn) await journal.append({ type: 'script', seed: { now: Date.now(), random: Math.random() } });
    const environment = environmentWithin(outer.active, outer.run.environment);
    return new InnerCalls({ ...outer.run, journal, conversation, environment, tools }, conversation.openRound!);
  }

  private constructor(
    private readonly run: Run,
    readonly round: Round,
  ) {
    for (const index of round.script!.ended) this.stopAt(index);
  }

  /** Takes the script's next call. */
  issue({ index, name, json }: IssuedCall): void {
    this.issued++;
    const call = toToolCall({ id: String(index + 1), name, args: json });
    const recorded = this.round.calls[index];
    if (recorded) this.compare(recorded.call, call);
    if (recorded?.result || recorded?.waiting) return;
    this.running++;
    void this.line
      .run(() => this.make(index, call).catch((error: unknown) => (this.failure ??= { error })))
      .then(() => {
        this.running--;
        this.wake?.();
      });
  }

  /** For a script that can do nothing more without a result. Gives none when the script must be ended. */
  async next(): Promise<Delivery | undefined> {
    const { calls, script } = this.round;
    const { ended } = script!;
    while (this.delivered === ended.length && this.running > 0) await this.change();
    const index = ended[this.delivered];
    if (index >= this.issued) this.diverge();
    if (index === undefined || this.stopAt(index) || this.failure) return undefined;

    this.delivered++;
    const { message, gives } = calls[index].result!;
    const text = textOf(message.content);
    if (message.status === 'error') return { index, error: text };
    return { index, data: gives === 'json' ? JSON.parse(text) : gives ? undefined : text };
  }

  /** Waits for the calls under way. Rejects with an error that no policy handled. */
  async settle({ isFailure }: { isFailure: boolean }): Promise<void> {
    if (!isFailure && this.issued < this.round.calls.length) this.diverge();
    while (this.running > 0) await this.change();
    if (this.failure) throw this.failure.error;
  }

  private async make(index: number, call: ToolCall): Promise<void> {
    const { journal, environment } = this.run;
    const place = { step: 0, index };
    // The other calls of the same moment are compared with the record before this one starts.
    await undefined;
    environment.signal?.throwIfAborted();
    if (this.stopped || this.failure) return;
    const isOurs = index in this.round.calls || (await journal.append({ type: 'call', ...place, call }));
    if (!isOurs) this.compare(this.round.calls[index].call, call);
    if (this.stopped || this.failure) return;
    await runCall(this.run, place);

    const { result, waiting } = this.round.calls[index];
    if (result) this.stopAt(index);
    else if (journal.root.conversation.stop) this.stopped ??= 'The script was stopped with its run.';
    else if (!waiting) journal.root.abandon(new ToolwrightError('Another run has taken the script over.'));
  }

  /** Thrown into the script, these results could be caught, and the call made again. Says whether the script is stopped. */
  private stopAt(index: number): boolean {
    const { message, failed } = this.round.calls[index].result!;
    if (failed || mustNotRepeat(message)) {
      this.stopped ??= `The script was stopped at its call of ${message.name}: ${textOf(message.content)}`;
    }
    return this.stopped !== undefined;
  }

  private compare(recorded: ToolCall, issued: ToolCall): void {
    const [before, now] = [recorded, issued].map(({ name, args }) => JSON.stringify([name, args]));
    if (before !== now) this.diverge();
  }

  private diverge(): void {
    this.stopped ??= 'The script was stopped: when it was run again after a pause, it did not make the same calls.';
  }

  private change(): Promise<void> {
    return new Promise((resolve) => (this.wake = resolve));
  }
}
