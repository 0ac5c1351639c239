import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { IsInt, IsString } from 'class-validator';
import {
  agentTool,
  Arg,
  Command,
  createAgent,
  InjectRuntime,
  ModelError,
  Tool,
  ToolException,
  Toolkit,
} from 'toolwright';
import type { ChatModel, ToolRuntime } from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import { scriptedModel } from 'toolwright/testing';

/** What the processes of a test share: a log of what happened, and gates that a test opens. Both are files. */
export class Stage {
  constructor(private readonly directory: string) {}

  note(what: string, label: string, more = {}) {
    const line = JSON.stringify({ what, label, pid: process.pid, time: Date.now(), ...more });
    appendFileSync(join(this.directory, 'notes'), `${line}\n`);
  }

  notes(what: string, label: string): any[] {
    const lines = readFileSync(join(this.directory, 'notes'), { encoding: 'utf8', flag: 'a+' }).split('\n');
    return lines
      .slice(0, -1)
      .flatMap((line) => [JSON.parse(line)].filter((note) => note.what === what && note.label === label));
  }

  open(gate: string) {
    appendFileSync(join(this.directory, `gate-${gate}`), '');
  }

  isOpen(gate: string) {
    return existsSync(join(this.directory, `gate-${gate}`));
  }

  async pass(gate: string | undefined, signal?: AbortSignal) {
    while (gate && !this.isOpen(gate)) await sleep(20, undefined, { signal });
  }
}

@Toolkit()
class Workshop {
  constructor(private readonly stage: Stage) {}

  @Tool({ description: 'Has an effect.' })
  async work(
    @Arg('label') label: string,
    @Arg('gate', { optional: true }) gate: string,
    @InjectRuntime() runtime: ToolRuntime,
  ) {
    this.stage.note('start', label, { key: runtime.idempotencyKey });
    runtime.signal.addEventListener('abort', () => this.stage.note('abort', label));
    runtime.streamWriter({ started: label });
    await this.stage.pass(gate, runtime.signal);
    if (gate === 'postgres-away') runtime.streamWriter({ ended: label });
    this.stage.note('end', label);
    return new Command({ update: { done: label } });
  }

  @Tool({ description: 'Is safe to repeat.', idempotent: true })
  repeatable(
    @Arg('label') label: string,
    @Arg('gate', { optional: true }) gate: string,
    @InjectRuntime() runtime: ToolRuntime,
  ) {
    return this.work(label, gate, runtime);
  }

  @Tool({ description: 'Needs approval.', approval: true })
  pay(@Arg('label') label: string, @InjectRuntime() runtime: ToolRuntime) {
    return this.work(label, undefined, runtime);
  }

  @Tool({
    description: 'Is slow to authorize.',
    async authorize(this: Workshop, { label }: { label: string }) {
      this.stage.note('authorize', label);
      await this.stage.pass(label);
      return true;
    },
  })
  guarded(@Arg('label') label: string, @InjectRuntime() runtime: ToolRuntime) {
    return this.work(label, undefined, runtime);
  }

  @Tool({ description: 'Throws.' })
  fail(@Arg('label') label: string, @Arg('kind', { optional: true }) kind: string) {
    this.stage.note('start', label);
    if (kind === 'expected') throw new ToolException('No such course.');
    if (kind === 'model')
      throw new ModelError('A model inside the tool is down.', { provider: 'inner', retryable: true });
    throw Object.assign(new TypeError('The password is hunter2.'), { code: 'E_LOGIN', request: { key: 'sk-private' } });
  }

  @Tool({ description: 'Needs approval for a large sum.', approval: ({ cents }: any) => cents > 1000 })
  refund(@Arg('cents') cents: number) {
    this.stage.note('start', `refund-${cents}`);
    return cents;
  }

  @Tool({ description: 'Is answered elsewhere.', external: true, returns: () => String })
  ask() {}

  @Tool({ description: 'Reads, waits and writes.', lock: () => 'counter' })
  async count() {
    const seen = this.stage.notes('count', 'locked').length;
    await sleep(20);
    this.stage.note('count', 'locked', { seen });
  }

  @Tool({ description: 'Counts aloud.' })
  report(@Arg('count') count: number, @InjectRuntime() { streamWriter }: ToolRuntime) {
    for (let index = 0; index < count; index++) streamWriter(index);
  }

  @Tool({ description: 'Gives a long text.' })
  fill(@Arg('size') size: number) {
    return 'x'.repeat(size);
  }

  @Tool({ description: 'Tells what it can see.', returnDirect: true })
  inspect(@InjectRuntime() { context, config }: ToolRuntime) {
    return { context, threadId: config.threadId ?? null, tags: config.tags, metadata: config.metadata };
  }
}

class Tenant {
  @IsString() tenant: string;
}

export class Total {
  @IsInt() total: number;
}

/**
 * Plays the script in the user's message, so that any worker can give any reply. A step may name a `label`, a `gate`
 * to wait at after its first word, a number of `outages` to fail with there, and a number of `times` to repeat.
 */
function actor(stage: Stage): ChatModel {
  return {
    async generate(request) {
      const { messages, signal, onDelta, toolChoice } = request;
      const at = messages.findLastIndex(({ role }) => role === 'user');
      const steps = JSON.parse(messages[at].content as string).flatMap((step) => Array(step.times ?? 1).fill(step));
      const step = steps[messages.slice(at).filter(({ role }) => role === 'assistant').length];
      if (!step.label) return scriptedModel([step]).generate(request);

      stage.note('model', step.label, { isStreamed: Boolean(onDelta), toolChoice });
      const [first, ...rest] = step.text.split(/(?<= )/);
      await onDelta?.({ type: 'text', text: first });
      await stage.pass(step.gate, signal);
      if (stage.notes('model', step.label).length <= (step.outages ?? 0)) {
        await sleep(100);
        throw new ModelError('The provider is down.', { provider: 'actor', status: 503, retryable: !step.isFinal });
      }
      for (const text of rest) await onDelta?.({ type: 'text', text });
      if (!step.calls) return { message: { role: 'assistant', content: step.text }, finish: 'stop' };
      const call = { ...step.calls[0], id: step.label };
      for (const text of JSON.stringify(call.args).split(/(?=,)/)) {
        await onDelta?.({ type: 'arguments', id: call.id, name: call.name, text });
      }
      return { message: { role: 'assistant', content: step.text, toolCalls: [call] }, finish: 'tool_calls' };
    },
  };
}

/** By task queue. */
const VARIANTS = {
  plain: { maxSteps: 400 },
  strict: {
    maxSteps: 3,
    maxConcurrency: 2,
    handleToolErrors: false,
    outputSchema: Total,
    contextSchema: Tenant,
    middleware: [
      {
        wrapModelCall: async (request, next) => ({ ...(await next(request)), usage: { outputTokens: 11 } }),
        wrapToolCall: async (request, next) => ({
          ...(await next(request)),
          artifact: request.runtime.context instanceof Tenant,
        }),
      },
    ],
    scope: (context) => [context.tenant],
  },
  brief: {},
};

export async function openAgent(taskQueue: string, environment = process.env, overrides = {}) {
  const stage = new Stage(environment.WORK_DIRECTORY);
  const { threads, close } = await openPostgres(environment.DATABASE_URL, {
    schema: taskQueue === 'upgraded' ? taskQueue : undefined,
  });
  const optionsAt = (depth: number) => ({
    model: actor(stage),
    toolkits: [
      new Workshop(stage),
      ...(depth < 2
        ? [agentTool(createAgent(optionsAt(depth + 1)), { name: 'delegate', description: 'Hands on.' })]
        : []),
    ],
    state: { done: { default: () => [], reducer: (old, label) => [...old, label] } },
  });
  const agent = createAgent({
    ...optionsAt(0),
    codeMode: taskQueue === 'plain',
    threads,
    ...VARIANTS[taskQueue],
    ...overrides,
  });
  const options = {
    taskQueue,
    postgres: environment.DATABASE_URL,
    connection: { address: environment.TEMPORAL_ADDRESS },
    modelAttempts: 3,
    modelRetryMs: 200,
    ...(taskQueue === 'brief' && { keepRunsMs: 1000, shutdownGraceMs: 500 }),
  };
  return { agent, options, close };
}
