import type { UserMessage } from '../../index';
import type { CallView, ReplyView, StepView } from '../format';

export interface ToolPart {
  type: string;
  toolCallId: string;
  state: string;
  input?: unknown;
  /** False only while the browser is to answer, so that `onToolCall` and `sendAutomaticallyWhen` heed no other call. */
  providerExecuted?: boolean;
  approval?: { id: string; approved?: boolean; reason?: string };
  output?: unknown;
  errorText?: string;
}

const STATES: Record<CallView['status'], Pick<ToolPart, 'state' | 'errorText'>> = {
  running: { state: 'input-available' },
  external: { state: 'input-available' },
  approval: { state: 'approval-requested' },
  success: { state: 'output-available' },
  denied: { state: 'output-denied' },
  error: { state: 'output-error', errorText: 'The call did not succeed.' },
  unknown: { state: 'output-error', errorText: 'The call was interrupted. It may or may not have taken effect.' },
};

export function toolPart({ id, name, input, status, output, decision }: CallView): ToolPart {
  return {
    type: `tool-${name}`,
    toolCallId: id,
    input,
    providerExecuted: status !== 'external',
    ...STATES[status],
    ...(status === 'success' && { output }),
    ...((decision || status === 'approval') && { approval: { id, ...decision } }),
  };
}

/** Version 6 has no chunk for a decision, so a call that is streamed again comes without it. */
export function withoutDecision({ approval, ...part }: ToolPart): ToolPart {
  return approval && !approval.approved ? { ...part, approval: { id: approval.id } } : part;
}

export function sourceParts({ sources }: StepView): object[] {
  return sources.map(({ url, title }) => ({ type: 'source-url', sourceId: url, url, title }));
}

export function partId(type: 'text' | 'reasoning', step: number): string {
  return `${type}-${step}`;
}

/** The message that a client of this version holds after the reply was streamed to it. */
export function replyMessage({ id, steps, isRegenerated }: ReplyView, clientVersion: number): object {
  const asHeld = (part: ToolPart): ToolPart => (isRegenerated && clientVersion < 7 ? withoutDecision(part) : part);
  const parts = steps.flatMap((step, index) => [
    { type: 'step-start' },
    ...(step.reasoning
      ? [{ type: 'reasoning', id: partId('reasoning', index), text: step.reasoning, state: 'done' }]
      : []),
    ...(step.text ? [{ type: 'text', text: step.text, state: 'done' }] : []),
    ...step.calls.map(toolPart).map(asHeld),
    ...sourceParts(step),
  ]);
  return { id, role: 'assistant', parts };
}

export function userMessage({ id, content }: UserMessage): object {
  const parts = (typeof content === 'string' ? [{ type: 'text', text: content } as const] : content).map((part) => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    const mediaType = part.type === 'file' ? part.mediaType : (/^data:([^;,]+)/.exec(part.url)?.[1] ?? 'image/*');
    return { type: 'file', mediaType, filename: part.filename, url: part.url };
  });
  return { id, role: 'user', parts };
}
