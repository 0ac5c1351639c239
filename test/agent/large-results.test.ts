import { createAgent, InMemoryThreads } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf } from '../support/history';
import { calls, tool } from '../support/script';

const text = `${'a😀'.repeat(40_000)} The Needle (1.5) ${'z'.repeat(80_000)}`;
const toolkits = [tool('dump', () => text)];
const read = (args) => calls(['read_result', { handle: 'big', ...args }]);
const dump = calls(['dump', {}, 'big']);

test('the model gets a preview and a handle, and the application gets everything', async () => {
  const model = scriptedModel([dump, 'ok']);
  const { messages } = await createAgent({ model, toolkits }).invoke('Go');
  const shown = model.requests[1].messages[2].content;
  expect(shown.length).toBeLessThan(100_200);
  expect(shown).toMatch(/Truncated: 100000 of 200018 .* read_result with handle "big" and offset 100000/);
  expect(messages[2].content).toBe(text);
  expect(model.requests.map(({ tools }) => tools.map(({ name }) => name))).toEqual([['dump'], ['dump', 'read_result']]);
});

test('paging gives the whole text, and never splits a character', async () => {
  const pages = [];
  const model = scriptedModel(({ messages }) => {
    const last = messages.at(-1);
    if (last.role === 'user') return dump;
    if (last.name === 'dump') return read({});
    pages.push(last.content.slice(last.content.indexOf('\n') + 1));
    const next = /starts at offset (\d+)/.exec(last.content);
    return next ? read({ offset: next[1] }) : 'ok';
  });
  await createAgent({ model, toolkits, maxResultChars: 10_001 }).invoke('Go');
  expect(pages.join('')).toBe(text);
});

test('a search gives the places of exact text, within a bound', async () => {
  const model = scriptedModel([
    dump,
    read({ query: 'needle (1.5)' }),
    read({ query: 'z' }),
    read({ query: '.*' }),
    'ok',
  ]);
  const [, needle, many, none] = contentsOf((await createAgent({ model, toolkits }).invoke('Go')).messages);
  expect(needle).toMatch(/^\[offset 119885\] .*The Needle \(1\.5\)/);
  expect(many.length).toBeLessThan(21_000);
  expect(none).toBe('No match.');
});

test('a handle holds in its own thread, and in no other', async () => {
  const model = scriptedModel([dump, 'ok', read({ offset: 200_010 }), 'ok', read({}), 'ok']);
  const agent = createAgent({ model, toolkits, threads: new InMemoryThreads() });
  await agent.invoke('Go', { threadId: 'a' });
  expect(contentsOf((await agent.invoke('More', { threadId: 'a' })).messages)[1]).toMatch(/This is the end.\]\nz{8}$/);
  expect(contentsOf((await agent.invoke('More', { threadId: 'b' })).messages)).toEqual([
    'This conversation has no result with that handle.',
  ]);
});

test("the reader gives way to a user's tool of the same name, and to the provider's limit", async () => {
  const named = scriptedModel([dump, 'ok']);
  await createAgent({ model: named, toolkits: [...toolkits, tool('read_result', jest.fn())] }).invoke('Go');
  expect(named.requests[1].messages[2].content).toMatch('call read_result_ with');

  const full = { ...scriptedModel([dump, 'ok']), info: { provider: 'p', model: 'm', maxTools: 1 } };
  await createAgent({ model: full, toolkits }).invoke('Go');
  expect(full.requests[1].tools).toHaveLength(1);
});
