import type { Cost } from '../messages/token-cost';
import type { ChatModel } from '../models/chat-model';
import type { StateFields } from '../runtime/state';
import type { InputSchema } from '../schema';
import type { ToolRegistry } from '../tools/tool-registry';
import type { AgentOptions, ContextBudget } from './agent-options';
import type { Catalogue } from './catalogue/catalogue';
import type { Narrator } from './events/narrator';
import type { ThreadFolds } from './log/thread-folds';
import type { WindowLimits } from './window/model-window';

/** An agent's options after checking, with their defaults, and the little that its runs share. */
export interface AgentSettings
  extends
    WindowLimits,
    Pick<
      AgentOptions,
      'systemPrompt' | 'returnDirectWhen' | 'maxConcurrency' | 'maxTotalTokens' | 'threads' | 'serverTools'
    > {
  /** As given, so that development tools can derive another agent. */
  options: AgentOptions;
  model: ChatModel;
  registry: ToolRegistry;
  catalogue: Catalogue;
  fields: StateFields;
  maxSteps: number;
  output?: InputSchema;
  budget?: ContextBudget;
  cost: Cost;
  folds?: ThreadFolds;
  /** Those of the runs that stream in this process, by their threads, for readers that attach later. */
  narrators: Map<string, Narrator>;
}
