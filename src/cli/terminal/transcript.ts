import { textOf } from '../../index';
import type { AgentEvent, AgentResult } from '../../index';
import { print, write } from './output';
import { oneLine } from './printable';

const WIDTH = 300;

/** Prints a run's events as they come: the model's text as it is, and a line for everything else. */
export class Transcript {
  /** The kind of text that the last line holds, while that line is unfinished. */
  private open?: 'text' | 'reasoning';

  show(event: AgentEvent): void {
    switch (event.type) {
      case 'text':
      case 'reasoning':
        if (this.open !== event.type) this.endLine();
        write(this.open || event.type === 'text' ? event.text : `(thinking) ${event.text}`);
        this.open = event.type;
        return;
      case 'tool_call':
        return this.line(`  → ${oneLine(`${event.call.name} ${JSON.stringify(event.call.args)}`, WIDTH)}`);
      case 'progress':
        return this.line(`  … ${oneLine(event.data, WIDTH)}`);
      case 'tool_result': {
        const { name, status, content } = event.message;
        return this.line(`  ${status === 'error' ? '✗' : '←'} ${oneLine(`${name}: ${textOf(content)}`, WIDTH)}`);
      }
      case 'reset':
        return this.line('(The reply starts again.)');
      case 'done':
        return this.finish(event.result);
    }
  }

  endLine(): void {
    if (this.open) write('\n');
    this.open = undefined;
  }

  private finish({ stopReason, output }: AgentResult): void {
    this.endLine();
    if (stopReason === 'direct') print(output);
    if (stopReason === 'length') print('(The length limit cut the reply.)');
    if (stopReason === 'refusal') print('(The model refused.)');
  }

  private line(text: string): void {
    this.endLine();
    print(text);
  }
}
