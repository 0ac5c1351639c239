import type { Content, Message } from '../../../../messages/message';
import type { Run, ToolStep } from '../../protocol';

export type CallItem = Pick<ToolStep, 'kind' | 'callId' | 'name' | 'args' | 'status' | 'result'> & {
  progress?: string;
};

export type Item = CallItem | { kind: 'user'; content: Content } | { kind: 'model'; text: string; reasoning?: string };

/** A thread's messages, with each result at its call, and then what a run that is not stored yet has added. */
export function itemsOf(messages: Message[], live: Run | undefined): Item[] {
  const items: Item[] = [];
  const calls = new Map<string, CallItem>();
  function putCall(call: CallItem): void {
    const known = calls.get(call.callId);
    if (known) return void Object.assign(known, call);
    calls.set(call.callId, call);
    items.push(call);
  }

  for (const message of messages.slice(0, live?.thread?.messages)) {
    if (message.role === 'assistant') {
      items.push({ kind: 'model', text: message.content, reasoning: message.reasoning });
      for (const { id, name, args } of message.toolCalls ?? []) {
        putCall({ kind: 'tool', callId: id, name, args: JSON.stringify(args), status: 'running' });
      }
    } else if (message.role === 'tool') {
      Object.assign(calls.get(message.toolCallId) ?? {}, { status: message.status, result: message.content });
    } else items.push({ kind: 'user', content: message.content });
  }

  if (live?.thread?.input !== undefined) items.push({ kind: 'user', content: live.thread.input });
  for (const step of live?.steps ?? []) {
    if (step.kind === 'model') items.push(step);
    if (step.kind === 'tool') putCall({ ...step, progress: step.progress.at(-1) });
  }
  return items;
}
