import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createAgent, initChatModel, InMemoryThreads, textOf } from 'toolwright';
import { connectMcp } from 'toolwright/mcp';
import { chatCall, chatReply, startProvider } from '../support/provider-server';
import { closing } from './support/closing';
import { PIXEL } from './support/pixel';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'toolwright-mcp-')));
const at = (name) => join(folder, name);
const LARGE = 'One line of a large file, é.\n'.repeat(240_000);
const onError = jest.fn();
const servers = {} as any;

beforeAll(async () => {
  writeFileSync(at('dot.png'), Buffer.from(PIXEL, 'base64'));
  writeFileSync(at('empty.png'), '');
  writeFileSync(at('large.txt'), LARGE);
  const starts = Object.entries({ everything: ['stdio'], memory: [], filesystem: [folder] }).map(
    async ([name, args]) => {
      servers[name] = await connectMcp({
        command: process.execPath,
        args: [require.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
        env: { MEMORY_FILE_PATH: at('memory.jsonl') },
        stderr: 'ignore',
        onError,
      });
    },
  );
  await Promise.all(starts);
});

afterAll(async () => {
  await Promise.all(Object.values<any>(servers).map((server) => server.close()));
  rmSync(folder, { recursive: true });
});

test('only the tool that needs MCP tasks is left out, and the instructions are there', () => {
  const skipped = Object.values<any>(servers).flatMap((server) => server.skipped);
  expect(skipped).toEqual([{ name: 'simulate-research-query', reason: expect.stringContaining('task') }]);
  expect(onError).toHaveBeenCalledTimes(1);
  expect(servers.everything.instructions).toMatch(/everything/i);
});

describe.each([false, true])('under an agent, with strict: %s', (strict) => {
  /** Makes one call on each step, through the real client and a stand-in provider. */
  async function run(...steps) {
    const replies = steps.map(([name, args], index) => (_, { body }) => {
      const sent = body.tools.find((tool) => tool.function.name === name).function;
      // A strict provider makes its model write every key.
      const nulls = sent.strict ? sent.parameters.required.map((key) => [key, null]) : [];
      return chatReply([chatCall(`c${index}`, name, { ...Object.fromEntries(nulls), ...args })]);
    });
    const { baseURL, requests } = closing(await startProvider(...replies, chatReply('Done.')));
    const model = initChatModel('openai:gpt-x', { baseURL, apiKey: 'made-up', api: 'chat', strict });
    const toolkits = Object.values<any>(servers).flatMap((server) => server.toolkits);
    const agent = createAgent({ model, toolkits, threads: new InMemoryThreads() });
    const { output, messages } = await agent.invoke('Go', { threadId: 't' });
    expect(output).toBe('Done.');
    const offered = requests[0].body.tools.map((tool) => tool.function);
    expect(offered.length).toBeGreaterThan(30);
    expect(offered.some((tool) => tool.strict)).toBe(strict);
    return { results: messages.filter(({ role }) => role === 'tool') as any[], last: requests.at(-1).text };
  }

  test('everything', async () => {
    const { results, last } = await run(
      ['get-sum', { a: 2, b: '3' }],
      ['get-structured-content', { location: 'Chicago' }],
      ['get-tiny-image', {}],
      ['get-resource-links', {}],
    );
    expect(results.map(({ status }) => status)).toEqual(Array(4).fill('success'));
    expect(results[0].content).toContain('5');
    expect(JSON.parse(results[1].content)).toEqual(results[1].artifact);
    expect(last).toContain('data:image/png;base64,iVBOR');
  });

  test('memory', async () => {
    const entity = { name: `bolt-${strict}`, entityType: 'part', observations: ['M8'] };
    const { results } = await run(
      ['create_entities', { entities: [entity] }],
      ['open_nodes', { names: [entity.name] }],
    );
    expect(results.map(({ content }) => JSON.parse(content))).toEqual([
      [entity],
      { entities: [entity], relations: [] },
    ]);
  });

  test('filesystem, with an empty .png and a file of 7 MB', async () => {
    const note = at(`note-${strict}.txt`);
    const { results, last } = await run(
      ['write_file', { path: note, content: 'héllo' }],
      ['read_media_file', { path: at('empty.png') }],
      ['read_media_file', { path: at('dot.png') }],
      ['read_text_file', { path: at('large.txt') }],
      ['read_text_file', { path: note }],
      ['read_text_file', { path: at('absent.txt') }],
    );
    expect(readFileSync(note, 'utf8')).toBe('héllo');
    expect(textOf(results[1].content)).toMatch(/^\[The image \(image\/png, 0 bytes\) is broken[^\]]*\]$/);
    expect(last.match(/data:image[^"]*/g)).toEqual([`data:image/png;base64,${PIXEL}`]);
    expect(Buffer.byteLength(LARGE)).toBeGreaterThan(7e6);
    expect([results[3].status, results[3].artifact.content === LARGE]).toEqual(['success', true]);
    expect(last.length).toBeLessThan(500_000);
    expect(results.slice(4)).toMatchObject([
      { content: 'héllo' },
      { status: 'error', content: expect.stringContaining('ENOENT') },
    ]);
  });
});
