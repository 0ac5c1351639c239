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

  /** @param onInterrupt Called on Ctrl-C. Unless it says that it stopped something, the input ends. */
  constructor(onInterrupt: () => boolean = () => false) {
    this.reader.on('SIGINT', () => onInterrupt() || this.reader.close());
    this.reader.on('close', () => (this.isClosed = true));
  }

  /** Gives `undefined` once the input has ended. */
  async ask(prompt: string): Promise<string | undefined> {
    if (isInteractive() && !this.isClosed) {
      this.reader.setPrompt(prompt);
      this.reader.prompt();
    }
    return (await this.lines.next()).value?.trim();
  }

  /** Shows the whole call, and asks until it gets a clear answer. Gives `undefined` if the input ends first. */
  async decide({ name, args }: PendingCall): Promise<Decision | undefined> {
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
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}
