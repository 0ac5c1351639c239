import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createAgent, createTool, initChatModel, toolResult } from 'toolwright';
import { recordModel, replayModel } from 'toolwright/testing';
import { chatCall, chatChunk, chatReply, events, json, startProvider } from '../support/provider-server';

const KEY = 'sk-not-a-real-key-123456';
const folder = mkdtempSync(path.join(tmpdir(), 'recording-'));
const file = path.join(folder, 'new', 'run.json');
afterAll(() => rmSync(folder, { recursive: true }));

/** The provider is closed before anything is replayed. */
async function record(answers, run, options?) {
  const { baseURL, close } = await startProvider(...answers);
  const model = recordModel(initChatModel('compatible:m', { baseURL, apiKey: KEY, maxRetries: 0 }), file, options);
  return run(model).finally(close);
}

const agentOf = (model, time = '09:00') => {
  const run = () => toolResult({ content: time, artifact: 'for the application' });
  return createAgent({ model, toolkits: [createTool({ name: 'clock', description: 'The time.', run })] });
};
const askClock = chatReply([chatCall('c1', 'clock')]);

test('replays a run whose provider reused a call id, with no key or artifact in the file', async () => {
  const live = await record([askClock, askClock, chatReply('Nine.')], (model) => agentOf(model).invoke('Time?'));
  const model = replayModel(file);
  expect(() => model.assertDone()).toThrow('3 of 3 exchange(s)');
  expect(await agentOf(model).invoke('Time?')).toMatchObject({ output: 'Nine.', usage: live.usage });
  model.assertDone();
  expect(readFileSync(file, 'utf8')).not.toMatch(/sk-not|for the application/);
  await expect(agentOf(model).invoke('Time?')).rejects.toThrow('Its 3 exchange(s) have all been used.');
});

test('replays a stream piece by piece', async () => {
  const pieces = async (model) => {
    const texts: string[] = [];
    for await (const event of agentOf(model).stream('Hi')) if (event.type === 'text') texts.push(event.text);
    return texts;
  };
  await record([events([chatChunk({ content: 'Hel' }), chatChunk({ content: 'lo' }, 'stop'), '[DONE]'])], pieces);
  expect(await pieces(replayModel(file))).toEqual(['Hel', 'lo']);
});

test("replays a provider's error, without the key that it quoted", async () => {
  const refusal = json({ error: { message: `Wrong key ${KEY}` } }, 401);
  const live = await record([refusal], (model) =>
    agentOf(model)
      .invoke('Hi')
      .catch((error) => error),
  );
  const expected = { name: 'ModelError', status: 401, message: live.message };
  await expect(agentOf(replayModel(file)).invoke('Hi')).rejects.toMatchObject(expected);
  expect(readFileSync(file, 'utf8')).not.toContain(KEY);
});

test('matches requests by content, so runs may come in another order', async () => {
  await record([chatReply('A'), chatReply('B')], async (model) => {
    for (const input of ['a', 'b']) await agentOf(model).invoke(input);
  });
  const agent = agentOf(replayModel(file));
  expect([(await agent.invoke('b')).output, (await agent.invoke('a')).output]).toEqual(['B', 'A']);
});

test('shows where a request differs, unless the difference is masked', async () => {
  const answers = [askClock, chatReply('Nine.')];
  await record(answers, (model) => agentOf(model).invoke('Time?'));
  await expect(agentOf(replayModel(file), '10:30').invoke('Time?')).rejects.toThrow(
    'differs at request.messages[2].content:\n  recorded: "09:00"\n  now:      "10:30"',
  );
  await expect(createAgent({ model: replayModel(file) }).invoke('Time?')).rejects.toThrow('at request.tools[0]');

  const mask = (text) => text.replace(/\d\d:\d\d/, 'TIME');
  await record(answers, (model) => agentOf(model).invoke('Time?'), { mask });
  expect((await agentOf(replayModel(file, { mask }), '10:30').invoke('Time?')).output).toBe('Nine.');
});

test('says how to make a recording that is missing', () => {
  expect(() => replayModel(path.join(folder, 'none.json'))).toThrow(/Cannot replay .*none\.json.*recordModel/);
});
