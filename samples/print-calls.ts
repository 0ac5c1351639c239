import { textOf } from 'toolwright';
import type { AgentEvent } from 'toolwright';

/** A callback that prints each call and its result. Control characters are kept from the terminal. */
export function printCalls(event: AgentEvent): void {
  if (event.type === 'tool_call') print(`  call    ${event.call.name} ${JSON.stringify(event.call.args)}`);
  if (event.type === 'tool_result') {
    const label = event.message.status === 'error' ? 'error ' : 'result';
    print(`  ${label}  ${textOf(event.message.content).replaceAll('\n', '\n          ')}`);
  }
}

export function print(text: string): void {
  console.log(text.replace(/[^\P{Cc}\n\t]/gu, ''));
}
