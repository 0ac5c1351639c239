import { InMemoryStore, UsageError } from 'toolwright';
import { MemoryToolkit } from 'toolwright/toolkits';
import { clockPasses } from '../storage/support/waiting';
import { caller } from './support/calling';

function setUp(toolkit: object = MemoryToolkit) {
  const store = new InMemoryStore();
  const as = (context) => caller(toolkit, { store, context });
  return { store, as };
}

const texts = async (user, args = {}) => (await user.json('recall', args)).memories.map((memory) => memory.text);

test('remembers once, recalls and forgets', async () => {
  const user = setUp().as({ userId: 7 });
  const { id } = await user.json('remember', { text: 'Runs every morning' });
  expect(await user.json('remember', { text: 'Runs every morning\n' })).toEqual({ id });
  await user.ok('remember', { text: 'Is allergic to nuts' });
  expect(await texts(user, { query: 'running' })).toEqual(['Runs every morning']);
  await user.ok('forget', { id: id.toUpperCase() });
  expect(await texts(user)).toEqual(['Is allergic to nuts']);
  expect(await user.error('forget', { id })).toMatch(/No memory/);
});

test("nobody reaches another's memories", async () => {
  const { as } = setUp(new MemoryToolkit({ namespace: (context: any) => context.path }));
  const { id } = await as({ path: ['acme', 'memories'] }).json('remember', { text: 'Private' });
  for (const other of [as({ path: ['acme'] }), as({ path: ['acme', 'other'] })]) {
    expect(await texts(other)).toEqual([]);
    expect(await texts(other, { query: 'private' })).toEqual([]);
    await other.error('forget', { id });
    await other.error('recall', { namespace: ['acme', 'memories'] });
  }
});

test.each([{}, { userId: ' ' }, { userId: null }, { userId: {} }, { userId: NaN }])(
  'the context %j is an error for the developer, and stores nothing',
  async (context) => {
    const { as, store } = setUp();
    await expect(as(context).call('remember', { text: 'A fact' })).rejects.toThrow(UsageError);
    await expect(as(context).call('recall')).rejects.toThrow('context: { userId }');
    expect(await store.listNamespaces()).toEqual([]);
  },
);

test('bounds what is stored, under calls at once too, and what is recalled', async () => {
  const user = setUp(new MemoryToolkit({ maxMemories: 3, maxResults: 2 })).as({ userId: 'u1' });
  const results = await Promise.all([...'abcde'].map((text) => user.call('remember', { text })));
  expect(results.map((result) => result.status)).toEqual(['success', 'success', 'success', 'error', 'error']);
  await clockPasses(0);
  await user.ok('remember', { text: 'b' });
  expect(await user.json('recall')).toMatchObject({
    memories: [{ text: 'b' }, {}],
    note: expect.stringMatching(/more/),
  });
});
