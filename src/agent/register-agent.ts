import { Container } from 'typedi';
import type { ContainerInstance, Token } from 'typedi';
import { UsageError } from '../errors';
import { asTypedi } from '../container/container';
import { ToolRegistry } from '../tools/tool-registry';
import { AgentExecutor, createAgent } from './agent-executor';
import type { AgentOptions } from './agent-options';

type Fields = Record<string, unknown>;

/**
 * Creates an agent and binds it in typedi, so that it can be resolved or injected. Under the default token it binds
 * `ToolRegistry` too. Registering again replaces the binding.
 *
 * @example registerAgent({ model: 'ollama:qwen3', toolkits: [Courses] });
 */
export function registerAgent<Context extends object = Fields, State extends object = Fields, Output = unknown>(
  options: AgentOptions<Context, State, Output>,
  token: Token<AgentExecutor<Context, State, Output>> | string | typeof AgentExecutor = AgentExecutor,
): ReturnType<typeof createAgent<Context, State, Output>> {
  const container = asTypedi(options?.container ?? Container);
  if (!container) {
    throw new UsageError(
      'registerAgent binds in typedi only. With another container, provide createAgent(options) in it.',
    );
  }
  const agent = createAgent(options);
  container.set({ ...unbound(token), value: agent });
  if (token === AgentExecutor) container.set({ ...unbound(ToolRegistry), value: agent.tools });
  return agent;
}

/** typedi calls the factory when there is no value: before `registerAgent`, after a reset, and in a scoped container. */
function unbound(id: unknown): { id: string; factory: (container: ContainerInstance) => unknown } {
  const factory = (container: ContainerInstance): unknown => {
    if (container !== Container.of()) return Container.get(id as string);
    const name = typeof id === 'function' ? id.name : 'agent for this token';
    throw new UsageError(
      `No ${name} is bound in the container. Call registerAgent({ model, toolkits }) before anything resolves it.`,
    );
  };
  return { id: id as string, factory };
}

Container.set(unbound(AgentExecutor));
Container.set(unbound(ToolRegistry));
