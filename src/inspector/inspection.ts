import { randomUUID } from 'node:crypto';
import type { AgentExecutor, ToolRegistry } from '../index';
import { admitContext } from '../tools/environment';
import { Chat } from './chat';
import { FormCalls } from './form-calls';
import { restoreThreads, savedThreads } from './memory-threads';
import type { SavedThread } from './memory-threads';
import type { Api, Fields } from './protocol';
import { errorReply, Refusal, replyOf } from './refusal';
import type { Reply } from './refusal';
import { dispatch } from './requests';
import type { SavedRun } from './runs/recording';
import { RunLog } from './runs/run-log';
import { modelName } from './show';
import { listThreads } from './thread-list';
import { askGuards, toolViewOf } from './tool-views';

interface Subject {
  tools: ToolRegistry;
  /** Without one, the page offers no chat. */
  agent?: AgentExecutor;
  /** The context that the page starts with. */
  context?: object;
}

/** What a reload carries over to the process that has the new code. */
export interface Handover {
  runs: SavedRun[];
  threads: SavedThread[];
}

/** Answers the page's requests about one loaded module. */
export class Inspection {
  private readonly log = new RunLog();
  private readonly api: Api;
  private readonly versions = new WeakMap<object, string>();

  constructor(private readonly subject: Subject) {
    const { tools, agent, context = {} } = subject;
    const { log, versions } = this;
    const { fields = {}, maxResultChars = Infinity } = agent?.settings ?? {};
    const forms = new FormCalls(tools, { fields, maxResultChars }, log);
    const agentChat = agent && new Chat(agent, log);
    const chat = (): Chat => {
      if (!agentChat) throw new Refusal(409, 'There is no agent. Start the inspector with --model.');
      return agentChat;
    };
    const scoped =
      <Request extends { context: Fields }, Value>(
        work: (request: Request & { scope: readonly string[] }) => Value | Promise<Value>,
      ) =>
      async (request: Request): Promise<Value> => {
        const { scope } = tools.settings.scope ? await admitContext(tools.settings, request) : { scope: [] };
        return work({ ...request, scope });
      };

    this.api = {
      async source() {
        if (!versions.has(tools.scanned)) versions.set(tools.scanned, randomUUID());
        return { version: versions.get(tools.scanned) };
      },
      reload: () => Promise.reject(new Refusal(409, 'Only the command can load the module again.')),
      overview: async () => ({
        tools: tools.scanned.map(toolViewOf),
        model: agent && modelName(agent.settings.model),
        context: { ...context },
      }),
      admit: ({ context }) => askGuards(tools, fields, context),
      call: scoped((request) => forms.call(request)),
      decide: scoped((request) => forms.decide(request)),
      stop: scoped(({ runId, scope }) => log.find(runId, scope)?.stop() ?? null),
      changes: scoped(({ since, scope }) => log.changes(since, scope)),
      send: scoped((request) => chat().send(request)),
      answer: scoped((request) => chat().answer(request)),
      resume: scoped((request) => chat().resume(request)),
      cancel: scoped((request) => chat().cancel(request)),
      threads: scoped((request) => listThreads(chat().threads, request)),
      thread: scoped((request) => chat().read(request)),
    };
  }

  answer(name: string, request: unknown): Promise<Reply> {
    return dispatch(this.api, name, request).then(replyOf).catch(errorReply);
  }

  /** Refuses new runs, and waits for those under way. */
  async handOver(): Promise<Handover> {
    const runs = await this.log.retire();
    return { runs, threads: await savedThreads(this.subject.agent) };
  }

  async takeOver({ runs, threads }: Handover): Promise<void> {
    this.log.restore(runs);
    await restoreThreads(this.subject.agent, threads);
  }

  /** Aborts the runs that are under way. */
  close(): Promise<void> {
    return this.log.close();
  }
}
