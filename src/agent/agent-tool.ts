import type { ToolOptions } from '../decorators/tool-options';
import { UsageError } from '../errors';
import type { StopReason } from '../messages/agent-result';
import type { Approve, PendingCall } from '../messages/approval';
import type { Usage } from '../messages/usage';
import { toolResult } from '../runtime/tool-result';
import type { ToolResult } from '../runtime/tool-result';
import type { ToolRuntime } from '../runtime/tool-runtime';
import { ActiveCall } from '../tools/call/active-call';
import { createTool } from '../tools/scan/create-tool';
import { INNER_TOOLS, OUTER, PAUSED } from '../tools/scan/scanned-tool';
import { AgentExecutor } from './agent-executor';
import { deniedIn, unapprovedNote } from './log/denials';
import { Conversation } from './log/conversation';
import { innerEffectsNote } from './log/effects';
import type { Effect } from './log/effects';
import { journalWithin, RootJournal } from './log/journal';
import { isWait } from './log/records';
import { WITHIN } from './loop/open-run';
import { callInRun } from './loop/run';

type Fields = Record<string, unknown>;

/** The `artifact` of an agent tool's result. */
export interface AgentToolArtifact {
  stopReason: StopReason;
  /** The inner run's tokens, which the outer run's `usage` counts too. */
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
  /** Decides on the inner agent's calls that need approval. Default: on a thread they wait; elsewhere none runs. */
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

const ENDINGS: Partial<Record<StopReason, string>> = {
  length: 'The answer was cut short by a length limit.',
  refusal: 'The agent refused the task.',
};

/**
 * An agent as a tool of another. Each call is a new conversation, with the caller's context, tags and metadata.
 * It is recorded in the outer thread, and so pauses, resumes and recovers with the outer run.
 *
 * @example toolkits: [agentTool(researcher, { name: 'research', description: 'Look a question up in depth.' })]
 */
export function agentTool<Context extends object = Fields>(
  agent: Pick<AgentExecutor<Context>, 'invoke'> & Partial<Pick<AgentExecutor, 'tools'>>,
  options: AgentToolOptions<Context>,
): object {
  if (typeof agent?.invoke !== 'function') throw new UsageError('agentTool needs an agent, as createAgent gives.');
  const { approve, ...toolOptions } = options;

  async function run(
    { input }: { input: string },
    runtime: ToolRuntime<Context>,
  ): Promise<ToolResult<AgentToolArtifact>> {
    const { context, signal, config, request } = runtime;
    const active = ActiveCall.of(runtime)!;
    const outer = callInRun(active);
    const journal = outer ? journalWithin(outer.run.journal, outer.place) : new RootJournal(new Conversation());
    const { tags, metadata } = config;
    const inherited = outer?.run.canWait ? outer.run.environment.approve : undefined;
    const decide: Approve | undefined = approve ? (call) => approve(call, runtime) : inherited;
    const within = { [WITHIN]: { journal, active } };
    const { rounds } = journal.conversation;
    // In an agent, the log lists these, whatever becomes of the call.
    const unlisted = (): Effect[] => (outer ? [] : rounds.flatMap((round) => round.effects()));
    const result = await agent
      .invoke(input, { context, signal, tags, metadata, request, approve: decide, ...within })
      .finally(() => (active.hasInnerEffects = unlisted().length > 0));
    const { output, stopReason, usage } = result;
    if (isWait(stopReason)) return PAUSED as never;

    const unapproved = deniedIn(rounds.flatMap((round) => [...round.find({ open: false })]));
    const ran = innerEffectsNote(unlisted());
    const content = [output, ENDINGS[stopReason], unapprovedNote(unapproved), ran].filter(Boolean).join('\n\n');
    return toolResult({ content: content || 'The agent gave no answer.', artifact: { stopReason, usage, unapproved } });
  }

  const asOuter = {
    [OUTER]: { isRecorded: agent instanceof AgentExecutor },
    [INNER_TOOLS]: agent.tools?.lookup ?? { find: () => undefined },
  };
  return createTool({ ...toolOptions, ...asOuter, schema: SCHEMA, run });
}
