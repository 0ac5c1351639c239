import { estimateTokens } from '../../messages/estimate-tokens';
import { isPlainObject } from '../../json/plain-json';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import { Chat } from './chat';
import { FormCalls } from './form-calls';
import type { Api, ToolView } from './protocol';
import { Refusal } from './refusal';
import type { RunLog } from './run-log';
import type { InspectorOptions } from './server';
import { modelName } from './show';

const KINDS = {
  'a string': (value: unknown): boolean => typeof value === 'string',
  'an integer': Number.isSafeInteger,
  'an object': isPlainObject,
};

const REQUESTS: { [Name in keyof Api]: Record<keyof Parameters<Api[Name]>[0], keyof typeof KINDS> } = {
  overview: {},
  enabled: { context: 'an object' },
  call: { name: 'a string', args: 'a string', context: 'an object' },
  decide: { runId: 'a string', decision: 'an object' },
  send: { threadId: 'a string', text: 'a string', context: 'an object' },
  resume: { threadId: 'a string', decisions: 'an object', context: 'an object' },
  stop: { runId: 'a string' },
  threads: { offset: 'an integer', context: 'an object' },
  thread: { threadId: 'a string', context: 'an object' },
  changes: { since: 'an integer' },
};

/** Checks a request's shape, and hands it to the method of that name. */
export function answer(api: Api, name: string, request: unknown): Promise<unknown> {
  if (!Object.hasOwn(REQUESTS, name)) throw new Refusal(404, 'There is no such request.');
  for (const [key, kind] of Object.entries<keyof typeof KINDS>(REQUESTS[name as keyof Api])) {
    if (!KINDS[kind](Object(request)[key])) throw new Refusal(400, `"${key}" must be ${kind}.`);
  }
  return api[name as keyof Api](request as never);
}

export function createApi({ tools, agent, context = {} }: InspectorOptions, log: RunLog): Api {
  const forms = new FormCalls(tools, agent?.settings.fields ?? {}, log);
  const agentChat = agent && new Chat(agent, log);
  const chat = (): Chat => {
    if (!agentChat) throw new Refusal(409, 'There is no agent. Start the inspector with --model.');
    return agentChat;
  };
  return {
    overview: async () => ({
      tools: tools.scanned.map(viewOf),
      model: agent && modelName(agent.settings.model),
      context: { ...context },
    }),
    enabled: async ({ context }) => forms.enabled(context),
    call: async (request) => forms.call(request),
    decide: async (request) => forms.decide(request),
    send: async (request) => chat().send(request),
    resume: async (request) => chat().resume(request),
    threads: async (request) => chat().list(request),
    thread: async (request) => chat().read(request),
    stop: async ({ runId }) => log.find(runId)?.stop() ?? null,
    changes: ({ since }) => log.changes(since),
  };
}

function viewOf({ definition, toolkit, options }: ScannedTool): ToolView {
  const { approval, returnDirect, idempotent, retries, timeoutMs, lock, authorize } = options;
  const traits = [
    approval && (approval === true ? 'needs approval' : 'may need approval'),
    returnDirect && (returnDirect === true ? 'returns directly' : 'may return directly'),
    idempotent && 'idempotent',
    retries && `retries: ${retries}`,
    timeoutMs && `time-out: ${timeoutMs} ms`,
    lock && 'takes a lock',
    authorize && 'checks authorization',
  ];
  return {
    ...definition,
    toolkit,
    tokens: estimateTokens(JSON.stringify(definition)),
    traits: traits.filter((trait) => typeof trait === 'string'),
  };
}
