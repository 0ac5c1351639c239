import { createAgent } from 'toolwright';
import { openPostgres } from 'toolwright/postgres';
import { shop } from '../inspector/shop';
import { dyingAt } from '../support/faulty-threads';
import { createSchema, describeWithPostgres } from '../support/postgres';
import { calls, gate, never, tool } from '../support/script';
import { field, follow, openChat, pages, press, say, sees, setContext } from './open-page';

const open = pages();

const chatWith = async (app) => openChat(await open(app));
const titles = (page) => page.locator('.entry-title');

describeWithPostgres('with threads on PostgreSQL', () => {
  let schema, storages;
  beforeAll(async () => {
    schema = await createSchema();
    storages = [await openPostgres(schema.url), await openPostgres(schema.url)];
  });
  afterAll(async () => {
    for (const storage of storages) await storage.close({ timeoutMs: 0 });
    await schema.drop();
  });

  /** The inspected agent, and the application's own, which shares nothing with it but the database. */
  function pair(script, options = {}) {
    const inspected = shop(script, { ...options, threads: storages[0].threads });
    return {
      inspected,
      application: createAgent({ ...inspected.agent.settings.options, threads: storages[1].threads }),
    };
  }

  test('keeps up with what the application writes and decides, and denies no call that it has not shown', async () => {
    const refund = (amount) => calls(['refund', { amount }, `r${amount}`]);
    const { inspected, application } = pair(['Hello.', refund(250), 'Refunded.', refund(7), 'Dropped.']);
    const options = { threadId: 'case', context: inspected.context };
    const page = await chatWith(inspected);
    await application.invoke('My kettle broke', options);
    await follow(page, /My kettle broke/);
    await sees(page.log, 'Hello.');
    await application.invoke('Refund it', options);
    await sees(page.log, 'waits for your approval');
    await application.resume('case', {
      context: options.context,
      decisions: { r250: { approve: true, args: { amount: 25 }, by: 'lead' } },
    });
    await sees(page.log, 'Refunded.');
    expect(await page.locator('.call summary').innerText()).toMatch(/{"amount":25}\s+edited and approved by lead\s+ok/);
    expect(await page.locator('.approval').count()).toBe(0);

    // The page's next look at the thread is held up until the message has been sent.
    const [held, released] = [gate(), gate()];
    await page.route('**/api/thread', async (route) => (held.open(), await released.opened, route.continue()));
    await held.opened;
    await application.invoke('And the postage', options);
    await say(page, 'Thanks');
    await sees(page.getByRole('alert'), 'refund has begun to wait');
    released.open();
    await sees(page.log, 'waits for your approval');
    await field(page, 'Message').press('Enter');
    await sees(page.log, 'Dropped.');
    await sees(page.log, /^denied$/);
  });

  test("shows nothing of another tenant's run, and stops a run of the application", async () => {
    const started = gate();
    const more = [tool('hang', () => (started.open(), never()))];
    const { inspected, application } = pair(() => calls('hang'), { more, scope: ({ userId }) => [userId] });
    const page = await chatWith(inspected);
    await say(page, 'A secret of u1');
    await started.opened;
    await sees(page.log, 'hang');
    const threadId = new URLSearchParams(new URL(page.url()).hash.slice(1)).get('chat')!;

    await setContext(page, '{"userId": "u2"}');
    await sees(page.log, 'Chat with the agent');
    await sees(page, 'No stored threads yet');
    expect(await page.locator('#app').innerText()).not.toMatch(/secret|hang|Stop/);
    const running = application.invoke('Of u2', { threadId, context: { userId: 'u2' } }).catch(({ name }) => name);
    await sees(page.log, 'hang');
    await press(page, 'Stop');
    expect(await running).toBe('AbortError');
    await sees(page.log, 'The last run was stopped.');
    await follow(page, /^Runs/);
    await sees(page, 'No runs yet');

    await setContext(page, '{"userId": "u1"}');
    await sees(page.getByRole('status'), 'running');
  });
});

test('finds a thread among hundreds by its title or id, and lists those that wait', async () => {
  const app = shop(({ messages }) =>
    messages.at(-1).content === 'Refund me' ? calls(['refund', { amount: 5 }]) : 'Hi.',
  );
  const start = (text, threadId) => app.agent.invoke(text, { threadId, context: app.context });
  await start('Kettle', 'case-1');
  await start('Refund me', 'waits');
  for (let count = 0; count < 200; count++) await start(`About kettle ${count}`, `case-1${count}`);
  const page = await chatWith(app);
  for (const query of ['kettle', 'case-1']) {
    await field(page, 'Find a thread').fill('no such thing');
    await sees(page, 'No thread matches');
    await field(page, 'Find a thread').fill(query);
    expect(await titles(page).first().innerText()).toBe('Kettle');
  }
  await field(page, 'Find a thread').fill('');
  await press(page, 'Waiting');
  await titles(page).nth(1).waitFor({ state: 'detached' });
  await sees(titles(page), 'Refund me');
});

test('names a run whose process died as crashed, and resumes it', async () => {
  const { threads } = dyingAt(3, { isWritten: false });
  const app = shop([calls(['place_order', { lines: [{ sku: 'A', quantity: 1 }] }]), 'It may have gone through.'], {
    threads,
  });
  await app.agent.invoke('Order it', { threadId: 't' }).catch(() => {});
  const page = await chatWith(app);
  await follow(page, /Order it.*crashed/);
  await sees(page.locator('.call'), 'crashed');
  await press(page, 'Resume');
  await sees(page.log, 'It may have gone through.');
  await sees(page.locator('.call'), 'interrupted');
});
