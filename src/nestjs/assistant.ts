import type { OnModuleDestroy, OnModuleInit, Type } from '@nestjs/common';
import { createAgent, DefinitionError, scanToolkits, UsageError } from '../index';
import type { AgentExecutor, ToolkitEntry, ToolRegistry } from '../index';
import { checkOptions, FLAG, FUNCTION, OBJECT } from '../options/check-options';
import type { Rule } from '../options/check-options';
import type { Application } from './application';
import { Callers } from './caller';
import { componentsOf } from './components';
import { chatEndpoint } from './endpoints/chat-endpoint';
import type { Endpoint, EndpointName } from './endpoints/controller';
import { mcpEndpoint } from './endpoints/mcp-endpoint';
import { NestContainer } from './nest-container';
import type { Toolkits, ToolwrightOptions } from './options';

type Surroundings = Pick<Application, 'modules' | 'moduleRef' | 'config' | 'http'>;

const TOOLKITS: Rule = [(value) => value === 'all' || Array.isArray(value), "a list, or 'all'"];
const RULES = { toolkits: TOOLKITS, headers: FUNCTION, globalGuards: FLAG, chat: OBJECT, mcp: OBJECT };

/** One `ToolwrightModule` at work: its agent, its endpoints, and their start and end. */
export class Assistant implements OnModuleInit, OnModuleDestroy {
  readonly agent?: AgentExecutor;
  readonly tools: ToolRegistry;
  readonly application: Application;
  readonly endpoints: Partial<Record<EndpointName, Endpoint>> = {};

  constructor(options: ToolwrightOptions, nest: Surroundings, controllerType: Type) {
    const { model, toolkits = [], headers, globalGuards = true, chat, mcp, ...rest } = options;
    checkOptions('ToolwrightModule', { toolkits, headers, globalGuards, chat, mcp }, RULES);
    if (!nest.config) {
      throw new UsageError(
        'ToolwrightModule: this Nest hides the global guards of a standalone application. Use 10.4.22 or later.',
      );
    }
    if (!model && chat) throw new UsageError("ToolwrightModule: chat needs a model, such as model: 'ollama:qwen3'.");

    const application = { ...nest, callers: new Callers(nest.http, headers), globalGuards, hasStarted: false };
    const container = new NestContainer(application);
    const entriesOf = (given: Toolkits): readonly ToolkitEntry[] => (given === 'all' ? container.allToolkits() : given);
    const shared = { ...rest, container };
    this.application = application;
    this.agent = model ? createAgent({ ...shared, model, toolkits: entriesOf(toolkits) }) : undefined;
    this.tools = this.agent?.tools ?? scanToolkits(entriesOf(toolkits), shared);
    const mistakes: string[] = [];
    for (const layer of rest.middleware ?? []) container.check(layer, (mistake) => mistakes.push(mistake));
    if (mistakes.length > 0) throw new DefinitionError(mistakes);

    const controller = componentsOf(nest.modules).find(({ metatype }) => metatype === controllerType)!;
    if (chat) this.endpoints.chat = chatEndpoint(chat, { agent: this.agent!, application, controller });
    if (mcp) {
      const { list } = mcp.toolkits ? scanToolkits(entriesOf(mcp.toolkits), { container }) : this.tools;
      const tools = { list, settings: this.tools.settings };
      this.endpoints.mcp = mcpEndpoint(mcp, { tools, application, controller });
    }
    // Nest 10 destroys the farthest module first. Later versions begin with the nearest, and put global ones farthest.
    const module = controller.host!;
    module.distance = module.distance === Number.MAX_VALUE ? -1 : Number.MAX_VALUE;
  }

  onModuleInit(): void {
    this.application.hasStarted = true;
    if (this.application.http.httpAdapter) this.endpoints.mcp?.start?.();
  }

  /** The application's other providers are still open, so methods under way can finish. */
  async onModuleDestroy(): Promise<void> {
    await Promise.all([this.agent?.drain(), this.endpoints.mcp?.close?.()]);
  }
}
