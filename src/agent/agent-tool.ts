import type { ToolOptions } from '../decorators/tool-options';
import { UsageError } from '../errors';
import { excerpt } from '../json/excerpt';
import type { Usage } from '../messages/usage';
import { toDecision } from '../messages/approval';
import type { Approve, Decision, PendingCall } from '../messages/approval';
import { toolResult } from '../runtime/tool-result';
import type { ToolResult } from '../runtime/tool-result';
import type { ToolRuntime } from '../runtime/tool-runtime';
import { createTool } from '../tools/scan/create-tool';
import type { AgentExecutor } from './agent-executor';
import type { StopReason } from '../messages/agent-result';

type Fields = Record<string, unknown>;

/** The `artifact` of an agent tool's result. */
export interface AgentToolArtifact {
  stopReason: StopReason;
  /** The inner run's tokens. The outer run's `usage` does not count them. */
  usage: Usage;
  /** The inner calls that needed approval, did not get it, and did not run. */
  unapproved: PendingCall[];
}

export interface AgentToolOptions<Context = Fields> extends ToolOptions<
  { input: string },
  Context,
  Fields,
  ToolResult<AgentToolArtifact>
> {
  name: string;
  /** Decides on the inner agent's calls that need approval, since it cannot pause. Default: none of them runs. */
  approve?: (call: PendingCall, runtime: ToolRuntime<Context>) => ReturnType<Approve>;
}

const SCHEMA = {
  type: 'object',
  properties: {
    input: {
      type: 'string',
      minLength: 1,
      description: 'The task, with all that is needed to do it. The agent does not see this conversation.',
    },
  },
  required: ['input'],
  additionalProperties: false,
};

const NOBODY_TO_ASK: Decision = { approve: false, reason: 'it needs approval, and nobody can be asked here.' };

const ENDINGS: Partial<Record<StopReason, string>> = {
  length: 'The answer was cut short by a length limit.',
  refusal: 'The agent refused the task.',
};

/**
 * An agent as a tool of another. Each call is a new conversation, with the caller's context, tags and metadata.
 * An abort or a time-out reaches the inner run, and its tools' progress reaches the outer one.
 *
 * @example toolkits: [agentTool(researcher, { name: 'research', description: 'Look a question up in depth.' })]
 */
export function agentTool<Context extends object = Fields>(
  agent: Pick<AgentExecutor<Context>, 'invoke'>,
  options: AgentToolOptions<Context>,
): object {
  if (typeof agent?.invoke !== 'function') throw new UsageError('agentTool needs an agent, as createAgent gives.');
  const { approve, ...toolOptions } = options;

  async function run(
    { input }: { input: string },
    runtime: ToolRuntime<Context>,
  ): Promise<ToolResult<AgentToolArtifact>> {
    const { context, signal, streamWriter, config } = runtime;
    const unapproved: PendingCall[] = [];
    const { output, stopReason, usage } = await agent.invoke(input, {
      context,
      signal,
      tags: config.tags,
      metadata: config.metadata,
      callbacks: [(event) => event.type === 'progress' && streamWriter(event.data)],
      async approve(call): Promise<Decision> {
        const decision = approve ? toDecision(await approve(call, runtime)) : NOBODY_TO_ASK;
        if (!decision.approve) unapproved.push(call);
        return decision;
      },
    });
    const content = [output, ENDINGS[stopReason], unapprovedNote(unapproved)].filter(Boolean).join('\n\n');
    return toolResult({ content: content || 'The agent gave no answer.', artifact: { stopReason, usage, unapproved } });
  }

  return createTool({ ...toolOptions, schema: SCHEMA, run });
}

/** The inner model may leave a refusal out of its answer, or even claim success, so the outer one is told by us. */
function unapprovedNote(calls: readonly PendingCall[]): string | undefined {
  if (calls.length === 0) return undefined;
  const lines = new Set(calls.map(({ name, args }) => `- ${name} ${excerpt(JSON.stringify(args), 500)}`));
  return `These calls of the agent needed approval, did not get it, and were not run:\n${[...lines].join('\n')}`;
}
