import { createInterface } from 'node:readline';
import { ToolException } from '../../index';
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
    await this.dropTypedAhead();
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

  /** Asks for the result of an external call. Gives `undefined` if the input ends first. */
  async answer({ name, args }: PendingCall): Promise<unknown> {
    await this.dropTypedAhead();
    const isQuestion = name === 'ask_user' && typeof args.question === 'string';
    const choices: string[] = isQuestion && Array.isArray(args.choices) ? args.choices : [];
    note(isQuestion ? String(args.question) : `${name} waits for its result: ${JSON.stringify(args)}`);
    choices.forEach((choice, index) => note(`  ${index + 1}. ${choice}`));
    if (!isQuestion) note('Answer with JSON or text, or with ! and a reason for an error.');

    let answer: string | undefined = '';
    while (answer === '') answer = await this.ask('Answer: ');
    if (answer === undefined || choices.includes(answer)) return answer;
    if (isQuestion) return (/^\d+$/.test(answer) && choices[Number(answer) - 1]) || answer;
    if (answer.startsWith('!')) return new ToolException(answer.slice(1).trim() || 'It failed.');
    try {
      return JSON.parse(answer);
    } catch {
      return answer;
    }
  }

  close(): void {
    this.reader.close();
  }

  /** A "yes" that was typed before a call was shown does not answer it. */
  private async dropTypedAhead(): Promise<void> {
    while (isInteractive() && this.unread > 0) await this.nextLine();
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
