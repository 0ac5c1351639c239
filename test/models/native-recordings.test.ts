import { createAgent, ModelError } from 'toolwright';
import { describeWithData, readData } from '../support/data';
import { collect, rejection, tool } from '../support/script';
import { claudeReply, geminiReply, servedBySdk } from './ai-sdk-fixtures';
import { hello, resultsFor } from './fixtures';

const read = (file) => readData(`recordings/native/${file}`);
const specOf = ({ provider, model }) => `${provider === 'gemini' ? 'google' : provider}:${model}`;
const sending = (text, stream) => (response) =>
  void response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' }).end(text);
const joined = (deltas, type, id?) =>
  deltas.map((delta) => (delta.type === type && delta.id === id ? delta.text : '')).join('');
const signaturesIn = (text) =>
  [...text.matchAll(/"(?:signature|thoughtSignature|data)":\s*"([^"]+)"/g)].map(([, signature]) => signature);

describeWithData('recordings in the native protocols', () => {
  const all = JSON.parse(read('index.json'));
  const named = (name) => all.find(({ file }) => file.includes(name));
  const serverTools = [{ type: 'web_search_20250305', name: 'web_search', max_uses: 20 }];

  test('there are sixteen', () => expect(all).toHaveLength(16));

  describe.each(['v3', 'v4'])('through packages of specification %s', (version) => {
    const finished = all.filter((recording) => recording.expect.finish).map((each) => [each.file, each]);

    test.each(finished)('%s is read, and goes back with its signatures', async (_, recording) => {
      const { file, stream, provider, expect: wanted } = recording;
      const done = provider === 'gemini' ? geminiReply('Done.') : claudeReply('Done.');
      const { ask, server, sent } = await servedBySdk(specOf(recording), version, [sending(read(file), stream), done]);
      const deltas: any[] = [];
      const setup = wanted.serverCalls && { serverTools };
      const onDelta = stream ? (delta) => void deltas.push(delta) : undefined;
      const { message, finish, usage } = await ask({ ...setup, onDelta });

      const [, thought, answer = wanted.text] = /^<thinking>([^]*)<\/thinking>\s*([^]*)/.exec(wanted.text) ?? [];
      expect([message.content, finish]).toEqual([answer, wanted.finish]);
      expect(message.reasoning).toBe(thought?.trim() ?? (wanted.reasoning || undefined));
      expect(message.toolCalls ?? []).toMatchObject(
        wanted.toolCalls.map((call) => ({ ...call, id: call.id ?? expect.any(String) })),
      );
      expect(message.serverToolCalls?.map(({ type }) => type)).toEqual(wanted.serverCalls);
      const { input, output, cacheRead = 0, reasoning = 0 } = wanted.usage;
      expect(usage).toMatchObject({ inputTokens: input, outputTokens: output, cachedTokens: cacheRead });
      expect(usage!.reasoningTokens).toBeGreaterThanOrEqual(reasoning);
      if (stream) {
        expect([joined(deltas, 'text'), joined(deltas, 'reasoning')]).toEqual([answer, message.reasoning ?? '']);
        for (const { id, args } of message.toolCalls ?? []) {
          expect(JSON.parse(joined(deltas, 'arguments', id) || '{}')).toEqual(args);
        }
      }

      const stored = JSON.parse(JSON.stringify({ ...message, id: 'stored-id', createdAt: 'stored-time' }));
      await ask({ ...setup, messages: [...hello, stored, ...(stored.toolCalls ? resultsFor(stored) : hello)] });
      const signatures = signaturesIn(server.requests[1].text);
      expect(signatures).toHaveLength((wanted.signatures ?? 0) + (wanted.redactedBlocks ?? 0));
      expect(signatures).toEqual(signaturesIn(read(file)));
      expect(server.requests[1].text).not.toContain('stored-');
      if (provider === 'anthropic') expect(sent().cache_control).toEqual({ type: 'ephemeral' });
      if (provider !== 'anthropic' || !recording.followUp) return;
      // The provider accepted these blocks from another client, which added a blank text to some.
      const accepted = JSON.parse(read(recording.followUp.request)).messages.findLast((m) => m.role === 'assistant');
      expect(sent().messages[1].content).toMatchObject(accepted.content.filter(({ text }) => text?.trim() !== ''));
    });

    test('a paused turn is sent back, and goes on as one reply', async () => {
      const { file, followUp, expect: first } = named('pause-turn');
      const answers = [file, followUp.file].map((each) => sending(read(each), false));
      const { model, sent } = await servedBySdk('anthropic:claude-sonnet-4-5', version, answers);
      const { output, stopReason, usage, messages } = await createAgent({ model, serverTools }).invoke('Search.');

      expect([output, stopReason]).toEqual([first.text + followUp.expect.text, 'answer']);
      expect(usage.inputTokens).toBe(first.usage.input + followUp.expect.usage.input);
      expect((messages[1] as any).serverToolCalls.filter(({ details }) => !details.result)).toEqual([]);
      expect(sent().tools).toEqual(serverTools);
      expect(sent().cache_control).toBeDefined();
      expect(sent().messages.map(({ role }) => role)).toEqual(['user', 'assistant']);
      const shape = ({ type, id, tool_use_id, signature }) => [type, id ?? tool_use_id ?? signature];
      expect(sent().messages[1].content.map(shape)).toEqual(JSON.parse(read(file)).content.map(shape));
    });

    test('what is written to the cache is counted', async () => {
      const { followUp } = named('cache');
      const { model } = await servedBySdk('anthropic:claude', version, [sending(read(followUp.file), false)]);
      const { cacheRead, cacheWrite } = followUp.expect.usage;
      const { usage } = await createAgent({ model }).invoke('Hi');
      expect(usage).toMatchObject({ cachedTokens: cacheRead, cacheWriteTokens: cacheWrite });
    });

    const calling = ['/tool-stream', 'thinking-tool-stream', 'gemini/no-arguments-stream', 'partial-arguments'];

    async function agentOn(recording, answers) {
      const ran = jest.fn(() => 'ok');
      const names = new Set(recording.expect.toolCalls.map(({ name }) => name));
      const { model } = await servedBySdk(specOf(recording), version, answers);
      return { ran, agent: createAgent({ model, toolkits: [...names].map((name) => tool(name, ran)) }) };
    }

    test.each(calling)('no call of %s runs, after whichever event the stream is cut', async (name) => {
      const recording = named(name);
      const events = read(recording.file)
        .trim()
        .split(/\r?\n\r?\n/);
      const last = events.findIndex((event) => /message_stop|"finishReason"/.test(event));
      const cuts = events.slice(0, last).map((_, index) => `${events.slice(0, index + 1).join('\n\n')}\n\n`);
      const { agent, ran } = await agentOn(
        recording,
        cuts.map((text) => sending(text, true)),
      );
      for (let left = cuts.length; left > 0; left--) {
        const error = await rejection(collect(agent.stream('Go')));
        expect(error).toBeInstanceOf(ModelError);
        expect(error).toMatchObject({ retryable: true, message: expect.stringContaining('broke off') });
      }
      expect([cuts.length > 0, ran.mock.calls]).toEqual([true, []]);
    });

    test.each(calling)('no call of %s runs when a length limit ends it', async (name) => {
      const recording = named(name);
      const cut = read(recording.file)
        .replace(/"stop_reason": ?"tool_use"/, '"stop_reason":"max_tokens"')
        .replace('"STOP"', '"MAX_TOKENS"');
      const { agent, ran } = await agentOn(recording, [sending(cut, true)]);
      const statuses: string[] = [];
      for await (const event of agent.stream('Go')) {
        if (event.type === 'tool_result') statuses.push(event.message.status);
        if (statuses.length === recording.expect.toolCalls.length) break;
      }
      expect([new Set(statuses), ran.mock.calls]).toEqual([new Set(['error']), []]);
    });
  });
});
