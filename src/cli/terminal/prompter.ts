import { createInterface } from 'node:readline';
import type { Decision, PendingCall } from '../../index';
import { toToolCall } from '../../messages/tool-call';
import { note } from './output';

/** Reads lines from a person or a pipe, and asks its questions on standard error. */
export class Prompter {
  private readonly reader = createInterface({
    input: process.stdin,
    output: process.stderr,
    terminal: isInteractive(),
  });
  private readonly lines = this.reader[Symbol.asyncIterator]();
  private isClosed = false;
  private unread = 0;

  /** @param onInterrupt Called on Ctrl-C. Unless it says that it stopped something, the input ends. */
  constructor(onInterrupt: () => boolean = () => false) {
    this.reader.on('SIGINT', () => onInterrupt() || this.reader.close());
    this.reader.on('line', () => this.unread++);
    this.reader.on('close', () => (this.isClosed = true));
  }

  /** Gives `undefined` once the input has ended. */
  async ask(prompt: string): Promise<string | undefined> {
    if (isInteractive() && !this.isClosed) {
      this.reader.setPrompt(prompt);
      this.reader.prompt();
    }
    const line = await this.nextLine();
    if (line === undefined && isInteractive()) note('');
    return line?.trim();
  }

  /** Shows the whole call, and asks until it gets a clear answer. Gives `undefined` if the input ends first. */
  async decide({ name, args }: PendingCall): Promise<Decision | undefined> {
    // A "yes" that was typed before the call was shown does not approve it.
    while (isInteractive() && this.unread > 0) await this.nextLine();
    note(`${name} needs approval: ${JSON.stringify(args)}`);
    for (;;) {
      note('Answer y to approve, n [reason] to deny, or e <json> to approve with other arguments.');
      const answer = await this.ask('Approve? ');
      if (answer === undefined) return undefined;
      if (/^y(es)?$/i.test(answer)) return { approve: true };
      const denial = /^no?(?:[\s,]+(.*))?$/i.exec(answer);
      if (denial) return { approve: false, reason: denial[1] };
      const edit = /^e(?:dit)?\s*(\{.*)$/i.exec(answer);
      const edited = edit && toToolCall({ name, args: edit[1] });
      if (edited?.problem) note(edited.problem);
      else if (edited) return { approve: true, args: edited.args };
    }
  }

  close(): void {
    this.reader.close();
  }

  private async nextLine(): Promise<string | undefined> {
    const { value } = await this.lines.next();
    this.unread--;
    return value;
  }
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}
