import { once } from 'node:events';
import { get } from 'node:http';
import cors from '@fastify/cors';
import { Exclude } from 'class-transformer';
import { createParser } from 'eventsource-parser';
import Fastify from 'fastify';
import { agentTool, Command, createAgent, InMemoryThreads, serverSentEvents, toolResult } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { closing, listening } from '../mcp/support/closing';
import { clockPasses, until } from '../storage/support/waiting';
import { calls, gate, never, tool } from '../support/script';

const agentOf = (script, toolkits = []) =>
  createAgent({ model: scriptedModel(script), toolkits, threads: new InMemoryThreads() });

async function eventsOf(response) {
  const events = [];
  createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) }).feed(await response.text());
  return events;
}

/** An agent whose model streams `count` pieces of 10 kB, as fast as they are taken. */
function talker(count) {
  const said = { pieces: 0, isPaused: false };
  const generate = async ({ onDelta }: any) => {
    for (; onDelta && said.pieces < count; said.pieces++) {
      said.isPaused = true;
      await onDelta({ type: 'text', text: 'x'.repeat(10_000) });
      said.isPaused = false;
    }
    return {
      message: { role: 'assistant', content: 'x'.repeat(onDelta ? count * 10_000 : 1) },
      finish: 'stop',
    } as const;
  };
  return { said, agent: createAgent({ model: { generate }, threads: new InMemoryThreads() }) };
}

test('only text, tool names, progress and the output reach the browser', async () => {
  class Account {
    id = 7n;
    @Exclude() password = 'secret';
  }
  const look = tool('look', (_, { streamWriter }) => {
    streamWriter(new Account());
    return toolResult({ content: 'secret', artifact: 'secret' });
  });
  const keep = tool('keep', () => new Command({ update: { key: 'secret' } }));
  const agent = agentOf(
    [{ ...calls(['look', { q: 'secret' }]), reasoning: 'secret' }, calls('keep'), 'All done.'],
    [look, keep],
  );
  const response = serverSentEvents(agent.stream('secret'));
  expect(response.headers.get('content-type')).toBe('text/event-stream; charset=utf-8');
  expect(await eventsOf(response)).toEqual([
    { type: 'tool_call', toolCallId: 'call_1', name: 'look' },
    { type: 'progress', toolCallId: 'call_1', data: { id: '7' } },
    { type: 'tool_result', toolCallId: 'call_1', name: 'look', status: 'success' },
    { type: 'tool_call', toolCallId: 'call_2', name: 'keep' },
    { type: 'tool_result', toolCallId: 'call_2', name: 'keep', status: 'success' },
    { type: 'text', text: 'All ' },
    { type: 'text', text: 'done.' },
    { type: 'done', output: 'All done.', stopReason: 'answer', pending: [] },
  ]);
});

test('a pending call comes with its arguments, and the resumed run streams too', async () => {
  const agent = agentOf([calls(['pay', { euros: 5 }]), 'Paid.'], [tool('pay', () => 'ok', { approval: true })]);
  const paused = await eventsOf(serverSentEvents(agent.stream('Go', { threadId: 't' })));
  expect(paused.at(-1).pending).toEqual([{ id: 'call_1', name: 'pay', args: { euros: 5 }, kind: 'approval' }]);
  const resumed = await eventsOf(
    serverSentEvents(agent.streamResume('t', { decisions: { call_1: { approve: true } } })),
  );
  expect(resumed.at(-1)).toMatchObject({ type: 'done', output: 'Paid.' });
});

test('a second attempt at a model call sends reset', async () => {
  const wrapModelCall = async (_, next) => (await next(), next());
  const agent = createAgent({ model: scriptedModel(['One', 'Two']), middleware: [{ wrapModelCall }] });
  const events = await eventsOf(serverSentEvents(agent.stream('Go')));
  expect(events.map(({ type, text }) => text ?? type)).toEqual(['One', 'reset', 'Two', 'done']);
});

test('a failure is a generic event, and the error goes to onError', async () => {
  const [error, onError] = [new Error('secret'), jest.fn()];
  const events = await eventsOf(serverSentEvents(agentOf([error]).stream('Go'), { onError }));
  expect(events).toEqual([{ type: 'error', message: 'The run failed.' }]);
  expect(onError.mock.calls).toEqual([[error]]);
});

test('text that looks like an event stays text', async () => {
  const text = 'a\n\ndata: {"type":"done"}\r\n\r\nevent: x\rretry: 1\u2028\0 \ud83d <script>';
  const events = await eventsOf(serverSentEvents(agentOf([text]).stream('Go')));
  expect(events.filter(({ type }) => type !== 'text')).toMatchObject([{ type: 'done', output: text }]);
  expect(events.map((event) => event.text ?? '').join('')).toBe(text);
});

test('progress that cannot be written is reported, and the run goes on', async () => {
  const broken = {
    toJSON() {
      throw new Error('Broken');
    },
  };
  const onError = jest.fn();
  const agent = agentOf([calls('look'), 'Hi.'], [tool('look', (_, { streamWriter }) => streamWriter(broken))]);
  expect((await eventsOf(serverSentEvents(agent.stream('Go'), { onError }))).at(-1).output).toBe('Hi.');
  expect(onError).toHaveBeenCalledTimes(1);
});

test('select adds and withholds events', async () => {
  const select = (event, standard) =>
    event.type === 'reasoning' ? event : event.type === 'text' ? undefined : standard;
  const events = await eventsOf(
    serverSentEvents(agentOf([{ text: 'Hi.', reasoning: 'Hm.' }]).stream('Go'), { select }),
  );
  expect(events.map(({ type }) => type)).toEqual(['reasoning', 'done']);
});

test('an async select is reported, and its rejection ends no process', async () => {
  const [onError, select] = [jest.fn(), () => Promise.reject(new Error('secret'))];
  const events = await eventsOf(serverSentEvents(agentOf(['Hi.']).stream('Go'), { select, onError }));
  expect(events).toEqual([{ type: 'error', message: 'The run failed.' }]);
  expect(onError.mock.calls[0][0].message).toMatch(/`select` gave a promise/);
});

test("a sub-agent's events and pending calls name the call that they are within", async () => {
  const toolkits = [tool('look', (_, { streamWriter }) => streamWriter(1)), tool('pay', never, { approval: true })];
  const clerk = createAgent({ model: scriptedModel([calls('look'), calls('pay')]), toolkits });
  const agent = agentOf(
    [calls(['clerk', { input: 'Go' }, 'a'])],
    [agentTool(clerk, { name: 'clerk', description: 'Ask.' })],
  );
  const events = await eventsOf(serverSentEvents(agent.stream('Go', { threadId: 't' })));
  expect(events.map(({ type, within }) => `${type} ${within}`).slice(0, 4)).toEqual([
    'tool_call undefined',
    'tool_call a',
    'progress a',
    'tool_result a',
  ]);
  expect(events.at(-1).pending).toEqual([{ id: 'a/call_2', name: 'pay', args: {}, kind: 'approval', within: 'a' }]);
});

test('a silent run sends comments', async () => {
  const answer = gate();
  const response = serverSentEvents(agentOf([() => answer.opened]).stream('Go'), { keepAliveMs: 5 });
  const reader = response.body.getReader();
  for (let count = 0; count < 3; count++) expect(String((await reader.read()).value)).toBe(': keep-alive\n\n');
  answer.open('Hi.');
  await response.finished;
});

test('a misspelt option, or a result in place of a stream, is refused', () => {
  const agent = agentOf(['Hi.']);
  expect(() => serverSentEvents(agent.stream('Go'), { abortOnClose: true } as any)).toThrow(/no option "abortOnClose"/);
  expect(() => serverSentEvents(agent.invoke('Go') as any)).toThrow(/agent\.stream/);
});

describe('a slow client', () => {
  test('pauses the model, and then gets everything', async () => {
    const { agent, said } = talker(1000);
    const response = serverSentEvents(agent.stream('Go'));
    await until(() => said.isPaused);
    expect(said.pieces).toBeGreaterThan(25);
    expect(said.pieces).toBeLessThan(400);
    expect(await eventsOf(response)).toHaveLength(1001);
  });

  test('that reads a little at a time is cut off, and its thread is free again', async () => {
    const { agent } = talker(1000);
    const response = serverSentEvents(agent.stream('Go', { threadId: 't' }), { slowClientMs: 100 });
    const reader = response.body.getReader();
    const trickle = async () => {
      while (!(await reader.read()).done) await clockPasses(10);
    };
    await expect(trickle()).rejects.toThrow(/did not keep up/);
    expect((await agent.invoke('Again', { threadId: 't' })).messages).toHaveLength(4);
  });
});

describe("through Node's ServerResponse", () => {
  async function serve(agent, options = {}) {
    const [closed, finished] = [gate(), gate()];
    const url = await listening((_, response) => {
      response.on('close', closed.open);
      finished.open(serverSentEvents(agent.stream('Go', { threadId: 't' }), options).sendTo(response));
    });
    return { url, closed: closed.opened, finished: finished.opened };
  }

  async function leaveDuringMethod(method, options = {}) {
    const started = gate();
    const agent = agentOf(
      [calls('work'), 'Done.'],
      [tool('work', (_, { signal }) => (started.open(signal), method()))],
    );
    const server = await serve(agent, options);
    const [response] = await once(get(server.url), 'response');
    const signal: any = await started.opened;
    response.destroy();
    await server.closed;
    return { ...server, agent, signal };
  }

  test('a large answer arrives whole', async () => {
    const response = await fetch((await serve(talker(1000).agent)).url);
    expect(response.headers.get('cache-control')).toContain('no-transform');
    expect(await eventsOf(response)).toHaveLength(1001);
  });

  test("Fastify's reply is taken too, and keeps the headers of its CORS plugin", async () => {
    const app = closing(Fastify({ forceCloseConnections: true }));
    await app.register(cors, { origin: 'https://app.invalid' });
    app.get('/', (_, reply) => serverSentEvents(agentOf(['Hi.']).stream('Go')).sendTo(reply));
    const response = await fetch(await app.listen({ host: '127.0.0.1', port: 0 }));
    expect(response.headers.get('access-control-allow-origin')).toBe('https://app.invalid');
    expect((await eventsOf(response)).at(-1).output).toBe('Hi.');
  });

  test('a client that stalls in a large last event loses its connection', async () => {
    const agent = agentOf([calls('report')], [tool('report', () => 'x'.repeat(30e6), { returnDirect: true })]);
    const { url, closed } = await serve(agent, { slowClientMs: 100 });
    const [response] = await once(get(url), 'response');
    await closed;
    await expect(response.toArray()).rejects.toThrow('aborted');
  });

  test('a closed tab lets the method and the run finish', async () => {
    const work = gate();
    const { agent, signal, finished } = await leaveDuringMethod(() => work.opened);
    work.open('worked');
    await finished;
    expect(signal.aborted).toBe(false);
    expect((await agent.threads.read('t')).messages.slice(2)).toMatchObject([
      { content: 'worked' },
      { content: 'Done.' },
    ]);
  });

  test('a closed tab aborts the run when the application asks for that', async () => {
    const onError = jest.fn();
    const { signal, finished } = await leaveDuringMethod(never, { abortOnDisconnect: true, onError });
    await finished;
    expect(signal.aborted).toBe(true);
    expect(onError).not.toHaveBeenCalled();
  });

  test('a client that left before the answer began is noticed', async () => {
    const [arrived, finished] = [gate(), gate()];
    const url = await listening(async (_, response) => {
      arrived.open();
      await once(response, 'close');
      finished.open(serverSentEvents(agentOf([never]).stream('Go'), { abortOnDisconnect: true }).sendTo(response));
    });
    const request = get(url).on('error', () => {});
    await arrived.opened;
    request.destroy();
    await expect(finished.opened).resolves.toBeUndefined();
  });

  test('a client that reads nothing loses its connection, and the run ends', async () => {
    const { agent, said } = talker(5000);
    const { url, closed, finished } = await serve(agent, { slowClientMs: 100 });
    const [response] = await once(get(url), 'response');
    await Promise.all([closed, finished]);
    expect(said.pieces).toBe(5000);
    await expect(response.toArray()).rejects.toThrow('aborted');
  });
});
