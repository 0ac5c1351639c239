import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { afterTest, onEachDatabase, temporaryFolder } from '../storage/support/back-ends';
import { forkOptions } from '../storage/support/bundle.cjs';
import { until } from '../storage/support/waiting';
import { programOf } from '../storage/support/workers';
import { calls, gate } from '../support/script';
import { chatClient, plain } from './support/client';
import { desk } from './support/desk';

onEachDatabase('two chat servers', (create) => {
  test('share their runs: either follows and stops one, and one finishes what the other died in', async () => {
    const [{ location }, folder, program] = [
      await create(),
      temporaryFolder(),
      programOf('../../chat/support/server-process.ts'),
    ];
    const start = async () => {
      const child = fork(program, [JSON.stringify({ location, folder, leaseMs: 3000 })], forkOptions);
      const exited = once(child, 'exit');
      const kill = () => (child.kill('SIGKILL'), exited);
      afterTest(kill);
      return { api: `http://127.0.0.1:${(await once(child, 'message'))[0]}/api/chat`, kill };
    };
    const [one, other] = await Promise.all([start(), start()]);
    const history = async (id): Promise<any> => (await fetch(`${other.api}/${id}`)).json();

    /** A run in the middle of its answer on one server, and a reloaded page that follows it on the other. */
    async function midRun(id, version) {
      const first = chatClient(version, { api: one.api, id });
      const sending = first.sendMessage({ text: 'Pay' });
      await until(() => first.text() === 'It is ');
      const reloaded = chatClient(version, { api: other.api, id, messages: (await history(id)).messages });
      const following = reloaded.resumeStream();
      await until(() => reloaded.status === 'streaming');
      return { first, reloaded, ended: Promise.all([sending, following]) };
    }
    async function expectEnd(chat, status, text) {
      expect([chat.status, chat.text()]).toEqual(['ready', text]);
      expect(await history(chat.id)).toMatchObject({ status, messages: plain(chat.messages) });
    }

    const stops = [one, other].map(async ({ api }, index) => {
      const { first, reloaded, ended } = await midRun(`stop${index}`, 6 + index);
      expect(await (await fetch(`${api}/stop${index}/stop`, { method: 'POST' })).json()).toEqual({ stopped: true });
      await ended;
      for (const chat of [first, reloaded]) await expectEnd(chat, 'cancelled', 'It is ');
    });
    await Promise.all(stops);

    const orphans = await Promise.all([midRun('orphan6', 6), midRun('orphan7', 7)]);
    await one.kill();
    writeFileSync(`${folder}/go`, '');
    for (const { first, reloaded, ended } of orphans) {
      await ended;
      expect(first.status).toBe('error');
      await expectEnd(reloaded, 'finished', 'It is paid.');
    }
    expect(readFileSync(`${folder}/payments`, 'utf8')).toBe('paid;'.repeat(4));
  });

  test('let a page follow a run on the other to its end', async () => {
    const [{ open }, rest] = [await create(), gate()];
    const [one, other] = [
      desk([calls('weather'), () => rest.opened], { agent: { threads: (await open()).threads } }),
      desk([], { agent: { threads: (await open()).threads } }),
    ];
    const sending = one.client().sendMessage({ text: 'Weather?' });
    await until(() => one.model.requests.length === 2);
    const reloaded = other.client({ messages: (await other.history()).messages });
    const following = reloaded.resumeStream();
    await until(() => reloaded.status === 'streaming');
    rest.open('Cold.');
    await Promise.all([sending, following]);
    await reloaded.expectHistory();
    expect([reloaded.text(), other.model.requests]).toEqual(['Cold.', []]);
  });
});
