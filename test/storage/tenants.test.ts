import { createAgent, InjectRuntime, Tool } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { onEachBackEnd } from './support/back-ends';

class Notes {
  @Tool({ description: 'Keep a note.' })
  async keep(@InjectRuntime() { store }: ToolRuntime) {
    await store.put(['notes'], 'plan', 'secret plan');
  }

  @Tool({ description: 'Show all that can be reached.' })
  async show(@InjectRuntime() { store }: ToolRuntime) {
    const item = await store.get(['notes'], 'plan');
    const found = [await store.search([]), await store.search([], { query: 'secret' }), await store.listNamespaces()];
    return [item?.value ?? 'nothing', ...found.map((list) => list.length)].join();
  }

  @Tool({ description: 'Erase the note.', approval: true })
  async erase(@InjectRuntime() { store }: ToolRuntime) {
    await store.delete(['notes'], 'plan');
  }
}

/** Calls the tool that the user names, and answers with its result. */
const model = scriptedModel(({ messages }) => {
  const { role, content } = messages.at(-1)!;
  return role === 'user' ? { calls: [{ id: content as string, name: content as string }] } : (content as string);
});

onEachBackEnd('With scope, a tenant', (open) => {
  it("with a name like acme cannot read, continue, approve or delete what is acme's", async () => {
    const { store, threads } = await open();
    const scope = ({ tenant }: { tenant: string }) => [tenant];
    const agent = createAgent({ model, toolkits: [new Notes()], store, threads, scope });
    const acme = { context: { tenant: 'acme' } };
    const [chat, decisions] = [{ threadId: 'chat' }, { erase: { approve: true as const } }];
    await agent.invoke('keep', { ...acme, ...chat });
    await agent.invoke('erase', { ...acme, ...chat });
    const before = await agent.threads.read('chat', acme);
    expect(before).toMatchObject({ status: 'approval', pending: [{ id: 'erase' }] });

    for (const tenant of ['acme-corp', 'ACME', 'acm', 'acm_', '%', 'acme\0', 'acme$notes']) {
      const other = { context: { tenant } };
      expect(await agent.threads.read('chat', other)).toBeNull();
      expect(await agent.threads.list(other)).toEqual([]);
      expect(await agent.threads.delete('chat', other)).toBe(false);
      await expect(agent.resume('chat', { ...other, decisions })).rejects.toThrow('There is no thread');
      const shown = await agent.invoke('show', { ...other, ...chat });
      expect(shown).toMatchObject({ output: 'nothing,0,0,0', messages: { length: 4 } });
      await agent.invoke('erase', { ...other, ...chat });
      await agent.resume('chat', { ...other, decisions });
      expect(await agent.threads.delete('chat', other)).toBe(true);
    }

    expect(await agent.threads.read('chat', acme)).toEqual(before);
    expect((await agent.invoke('show', { ...acme, ...chat })).output).toBe('secret plan,1,1,1');
  });
});
