import { randomUUID } from 'node:crypto';
import { InMemoryThreads, ToolInputError, UsageError } from '../../index';
import type { AgentEvent, AgentExecutor, InvokeOptions, PendingCall, ResumeOptions, Thread } from '../../index';
import { CommandLineError } from '../command-line';
import type { CommandLine, Flags } from '../command-line';
import { counted } from '../counted';
import { describeError } from '../describe-error';
import { loadSubject } from '../load/subject';
import { conversationalAgent } from '../chosen-model';
import { note } from '../terminal/output';
import { isInteractive, Prompter } from '../terminal/prompter';
import { Transcript } from '../terminal/transcript';

export async function chat(line: CommandLine): Promise<number> {
  const { operands, flags } = line;
  const subject = await loadSubject(line);
  const agent = conversationalAgent(subject, flags);
  if (!agent) {
    throw new CommandLineError(
      `${operands[0]} has no agent, so name a model, such as --model ollama:qwen3. ` +
        'Or pass --fake-model, which runs every tool with generated arguments.',
    );
  }
  const threadId = flags.thread ?? randomUUID().slice(0, 8);
  const isKept = !(agent.settings.threads instanceof InMemoryThreads);
  if (isKept) note(`Thread ${threadId}. Come back to it with --thread ${threadId}.`);
  else if (flags.thread) note('This thread is in memory, and ends with the command. Pass --db <file> to keep it.');

  const hasFailed = await new Chat(agent, threadId, flags).hold();
  await subject.storage?.close();
  return hasFailed && !isInteractive() ? 1 : 0;
}

class Chat {
  private readonly transcript = new Transcript();
  private readonly prompter = new Prompter(() => this.stopRun());
  private running?: AbortController;
  private hasFailed = false;

  constructor(
    private readonly agent: AgentExecutor,
    private readonly threadId: string,
    private readonly flags: Flags,
  ) {}

  /** Talks until the input ends, and says whether any run failed. */
  async hold(): Promise<boolean> {
    const { agent, threadId } = this;
    if (isInteractive()) note('Ctrl-C stops a reply. /exit or Ctrl-D leaves.');
    const thread = await this.thread();
    if (thread) note(`It has ${counted(thread.messages.length, 'message')} so far.`);

    for (let pending = thread?.pending ?? []; ;) {
      if (pending.length > 0) {
        const answers = await this.answer(pending);
        if (!answers) break;
        pending = await this.show((options) => agent.streamResume(threadId, { ...options, ...answers }));
        continue;
      }
      const input = await this.prompter.ask('> ');
      if (input === undefined || input === '/exit') break;
      if (input) pending = await this.show((options) => agent.stream(input, { ...options, threadId }));
    }
    this.prompter.close();
    return this.hasFailed;
  }

  private async answer(pending: PendingCall[]): Promise<ResumeOptions | undefined> {
    const answers = { approval: new Map(), external: new Map() };
    for (const call of pending) {
      const answer = await (call.kind === 'approval' ? this.prompter.decide(call) : this.prompter.answer(call));
      if (answer === undefined) return void note('The input ended, so the call was not answered.');
      answers[call.kind].set(call.id, answer);
    }
    return { decisions: Object.fromEntries(answers.approval), results: Object.fromEntries(answers.external) };
  }

  /** Shows one run, and gives the calls that wait after it. */
  private async show(start: (options: InvokeOptions) => AsyncIterable<AgentEvent>): Promise<PendingCall[]> {
    const { signal } = (this.running = new AbortController());
    let pending: PendingCall[] = [];
    try {
      for await (const event of start({ context: this.flags.context, signal })) {
        this.transcript.show(event);
        if (event.type === 'done') pending = event.result.pending;
      }
    } catch (error) {
      this.transcript.endLine();
      note(signal.aborted ? 'Stopped.' : describeError(error, this.flags));
      // Invalid edits and results change nothing, so the same calls still wait.
      if (error instanceof ToolInputError || error instanceof UsageError)
        pending = (await this.thread())?.pending ?? [];
      this.hasFailed ||= pending.length === 0;
    } finally {
      this.running = undefined;
    }
    return pending;
  }

  private thread(): Promise<Thread | null> {
    return this.agent.threads.read(this.threadId, { context: this.flags.context });
  }

  private stopRun(): boolean {
    this.running?.abort();
    return this.running !== undefined;
  }
}
