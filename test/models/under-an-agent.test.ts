import { Arg, createAgent, createTool, InMemoryThreads, ModelError, Tool } from 'toolwright';
import { describeWithData } from '../support/data';
import { chatCall, chatReply, responsesReply } from '../support/provider-server';
import { served } from './fixtures';
import { expectValidRequest, recordings, replaying } from './recorded';

/** Tools of the given names that take anything, and the list of what they ran with. */
function spies(names: string[]) {
  const ran: object[] = [];
  const toolkits = [...new Set(names)].map((name) =>
    createTool({ name, description: 'A spy.', schema: { type: 'object' }, run: (args) => ran.push({ name, args }) }),
  );
  return { ran, toolkits };
}

async function resultOf(agent, streamed) {
  if (!streamed) return agent.invoke('Hello', { threadId: 't' });
  for await (const event of agent.stream('Hello', { threadId: 't' })) if (event.type === 'done') return event.result;
}

describeWithData('recorded replies under an agent', () => {
  const approval = recordings().find(({ file }) => file.includes('mcp-approval'));
  const others = recordings().filter(({ file }) => file !== approval.file);

  test.each(others.map((one) => [one.file, one]))('%s runs its whole calls and no others', async (_file, recording) => {
    const { toolCalls, truncated, error, refusal, text } = recording.expect;
    const { ran, toolkits } = spies(toolCalls.map(({ name }) => name));
    const { model, server } = await replaying(recording);
    const run = resultOf(createAgent({ model, toolkits, threads: new InMemoryThreads() }), recording.stream);

    const output = toolCalls.length > 0 ? 'Done.' : (refusal ?? text);
    if (error) await expect(run).rejects.toBeInstanceOf(ModelError);
    else expect(await run).toMatchObject({ output, stopReason: refusal ? 'refusal' : 'answer' });
    expect(ran).toEqual(truncated ? [] : toolCalls.map(({ name, args }) => ({ name, args })));
    expect(server.requests).toHaveLength(toolCalls.length > 0 ? 2 : 1);
    for (const { body } of server.requests) expectValidRequest(body);
  });

  test.each([true, false])('a hosted approval pauses the run, and is answered with %s on resume', async (approve) => {
    const { ran, toolkits } = spies(['create_short_url']);
    const { model, sent } = await replaying(approval);
    const serverTools = [{ type: 'mcp', server_label: 'zip1', server_url: 'https://example.com/mcp' }];
    const agent = createAgent({ model, toolkits, serverTools, threads: new InMemoryThreads() });
    const { stopReason, pending } = await resultOf(agent, false);
    expect([stopReason, pending]).toMatchObject(['approval', [{ name: 'create_short_url', args: { alias: '' } }]]);

    const [{ id }] = pending;
    const { output, messages } = await agent.resume('t', { decisions: { [id]: { approve } } });
    expect([output, ran]).toEqual(['Done.', []]);
    expectValidRequest(sent());
    expect(sent().input.slice(1)).toMatchObject([
      { type: 'mcp_list_tools' },
      { type: 'mcp_approval_request', id, server_label: 'zip1' },
      { type: 'mcp_approval_response', approval_request_id: id, approve },
    ]);

    const again = await served('openai:m', [responsesReply('Done.')]);
    await createAgent({ model: again.model, toolkits, serverTools }).invoke({ messages: messages.slice(0, 2) });
    expect(again.server.requests[0].text).not.toContain('mcp_approval');
  });

  test('a thread goes on with another provider, and comes back with its reasoning', async () => {
    const recording = recordings().find(({ file }) => file.includes('deepseek-reasoning-parallel'));
    const { toolkits } = spies(recording.expect.toolCalls.map(({ name }) => name));
    const threads = new InMemoryThreads();
    const deepseek = await replaying(recording);
    const openai = await served('openai:m', [responsesReply('Hi')]);
    deepseek.server.answer(chatReply('Back'));
    for (const { model, sent } of [deepseek, openai, deepseek]) {
      await resultOf(createAgent({ model, toolkits, threads }), false);
      expectValidRequest(sent());
      expect(JSON.stringify(sent()).includes(recording.expect.reasoning)).toBe(model === deepseek.model);
    }
  });
});

describe('strict mode under an agent', () => {
  test("an optional argument's null becomes its default", async () => {
    class Weather {
      @Tool({ description: 'The temperature.' })
      temperature(@Arg('unit', { enum: ['C', 'F'], default: 'C' }) unit: string) {
        return `20 ${unit}`;
      }
    }
    const answers = [chatReply([chatCall('a', 'temperature', { unit: null })]), chatReply('Mild.')];
    const { model, sent } = await served('groq:m', answers, { strict: true });
    await createAgent({ model, toolkits: [new Weather()] }).invoke('Hello');
    expect(sent().tools[0].function.parameters.required).toEqual(['unit']);
    expect(sent().messages.at(-1).content).toBe('20 C');
  });

  test('an answer keeps the spelling of its numbers, and still loses its nulls', async () => {
    const text = '{"price":1.10,"note":null}';
    const { model } = await served('groq:m', [chatReply(text)], { strict: true });
    const properties = { price: { type: 'number' }, note: { type: 'string' } };
    const outputSchema = { type: 'object', properties, required: ['price'] };
    const { output, structured } = await createAgent({ model, outputSchema }).invoke('Hello');
    expect([output, structured]).toEqual([text, { price: 1.1 }]);
  });

  test('a tool that cannot fit is sent without it, and keeps its nulls', async () => {
    class Profile {
      @Tool({ description: 'Change the nickname.' })
      rename(@Arg('nickname', { optional: true, nullable: true }) nickname: string) {
        return `Now ${nickname}.`;
      }
      @Tool({ description: 'Show the profile.' })
      show() {}
    }
    const answers = [chatReply([chatCall('a', 'rename', { nickname: null })]), chatReply('Done.')];
    const { model, sent } = await served('openai:m', answers, { strict: true, api: 'chat' });
    await createAgent({ model, toolkits: [new Profile()] }).invoke('Hello');
    expect(sent().tools.map((tool) => tool.function.strict)).toEqual([undefined, true]);
    expect(sent().messages.at(-1).content).toBe('Now null.');
  });
});
