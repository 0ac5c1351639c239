import { assistantMessage } from 'toolwright';
import { shop } from '../inspector/shop';
import { clockPasses } from '../storage/support/waiting';
import { calls, gate, never, tool } from '../support/script';
import { doubleClick, field, follow, group, openChat, pages, press, say, sees } from './open-page';

const open = pages();

const chatWith = async (app) => openChat(await open(app));

test('streams a reply, also across a reload, and shows it once', async () => {
  const { opened, open: finish } = gate();
  async function generate({ onDelta }) {
    await onDelta({ type: 'text', text: 'Good ' });
    await opened;
    return { message: assistantMessage('Good morning.'), finish: 'stop' };
  }
  const page = await chatWith(shop([], { model: { generate } }));
  await say(page, 'Hello');
  await sees(page.log, 'Good');
  await page.waitForURL(/#chat=/);
  await page.reload();
  await sees(page.log, 'Good');
  finish();
  await sees(page.timeline, 'finished');
  await sees(page.log, 'Good morning.');
  expect(await page.log.locator('> div').allInnerTexts()).toEqual(['Hello', 'Good morning.']);
});

test('shows a run as a timeline with arguments, repairs, results, state, time and tokens', async () => {
  const order = calls(['place_order', { lines: [{ sku: 'A', quantity: '2' }] }]);
  const page = await chatWith(shop([{ ...order, usage: { inputTokens: 1200, outputTokens: 30 } }, 'Ordered.']));
  await say(page, 'Two of A');
  await sees(page.timeline, /\d m?s · 2 model calls · 1 tool call · 1,200 → 30 tokens/);
  const steps = page.locator('.step > details > summary');
  expect(await steps.locator('code').allInnerTexts()).toEqual(['scripted', 'place_order', 'state', 'scripted']);
  for (const step of await steps.all()) await step.click();
  await sees(group(page, 'Sent'), 'You run a shop.');
  await sees(group(page, 'Repairs'), 'lines[0].quantity "2" → 2');
  await sees(group(page, 'Progress'), 'Reserving stock');
  await sees(page.timeline.getByRole('group', { name: 'Result' }), 'standard');
  await sees(group(page, 'State changes'), 'orders 10 → 11');
  await sees(page.getByRole('region', { name: 'State' }), '"orders": 11');
});

test('approves, edits and denies the calls of one round, each by itself', async () => {
  const app = shop([calls(...[10, 20, 30].map((amount) => ['refund', { amount }])), 'Settled.']);
  const page = await chatWith(app);
  const card = (amount) => page.locator('.approval', { hasText: `"amount": ${amount}` });
  await say(page, 'Refund all three');
  await card(10).waitFor();
  expect(app.refunds).toEqual([]);
  await card(10).getByRole('button', { name: 'Approve' }).click();
  await sees(page.log, /^ok$/);

  await card(20).getByRole('button', { name: 'Edit' }).click();
  await field(page, 'amount').fill('0');
  await press(page, 'Approve with edits');
  await sees(page.getByRole('alert'), 'at least 1');
  await field(page, 'amount').fill('15');
  await press(page, 'Approve with edits');
  await page.log.getByText(/^ok$/).nth(1).waitFor();

  await card(30).getByRole('textbox').fill('Paid already');
  await press(page, 'Deny');
  await sees(page.log, 'Settled.');
  await sees(page.log, /^denied$/);
  const rows = (await page.locator('.call > summary').allInnerTexts()).map((row) => row.replaceAll('\n', ' '));
  expect(rows).toEqual([
    'refund {"amount":10} approved by inspector ok',
    'refund {"amount":15} edited and approved by inspector ok',
    'refund {"amount":30} by inspector denied',
  ]);
  expect(app.refunds).toMatchObject([{ amount: 10 }, { amount: 15 }]);
  expect(app.model.requests[1].messages.at(-1)!.content).toContain('Paid already');
});

test('opens a stored thread from far down the list, and continues it', async () => {
  const app = shop(({ messages }) => `Reply to ${messages.length} messages.`);
  await app.agent.invoke('An old question', { threadId: 'order #1/ü&' });
  await clockPasses(0);
  for (let count = 0; count < 50; count++) await app.agent.invoke('Hi', { threadId: `later-${count}` });
  const page = await chatWith(app);
  await press(page, 'More threads');
  await follow(page, 'order #1/ü&');
  await sees(page.log, 'An old question');
  await say(page, 'And now?');
  await sees(page.log, 'Reply to 4 messages.');
  await follow(page, 'New thread');
  await sees(page.log, 'Chat with the agent');
});

test('shows the error of a failed run, and resumes it', async () => {
  const page = await chatWith(shop([new Error('The provider is down'), 'Back again.']));
  await say(page, 'Hello');
  await sees(page.log, 'The provider is down');
  await press(page, 'Resume');
  await sees(page.log, 'Back again.');
});

test('shows the progress of a call, and stops the run', async () => {
  const slow = tool('slow', (_args, { streamWriter }) => (streamWriter('Half way'), never()));
  const page = await chatWith(shop([calls('slow')], { more: [slow] }));
  await say(page, 'Go');
  await sees(page.log, 'Half way');
  await page.getByRole('main').getByRole('button', { name: 'Stop' }).click();
  await sees(page.log, 'The last run was stopped.');
  await sees(page.timeline.getByRole('status'), 'stopped');
  expect(await page.locator('.step.tool .status').innerText()).toBe('stopped');
  await page.locator('.call summary').click();
  await sees(page.log, 'outcome is unknown');
});

test('gives a double click on Send or on Approve the effect of one', async () => {
  const { opened, open: reply } = gate();
  const app = shop([() => opened]);
  const page = await chatWith(app);
  await field(page, 'Message').fill('Refund both');
  const main = page.getByRole('main');
  await doubleClick(page, main.getByRole('button', { name: 'Send' }), () =>
    main.getByRole('button', { name: 'Stop' }).waitFor(),
  );
  reply(calls(['refund', { amount: 10 }], ['refund', { amount: 20 }]));
  const approve = page.getByRole('button', { name: 'Approve' });
  await approve.first().click();
  await sees(page.log, /^ok$/);
  await approve.hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await press(page, 'Deny');
  await sees(page.log, /^denied$/);
  expect(app.refunds).toMatchObject([{ amount: 10 }]);
});

test('keeps an unsent message and an unsent edit while another tab is open', async () => {
  const page = await chatWith(shop([calls(['refund', { amount: 250 }])]));
  const leave = async () => (await follow(page, /^Tools/), await page.reload(), await follow(page, /^Chat/));
  await field(page, 'Message').fill('Refund me');
  await leave();
  await field(page, 'Message').press('Enter');
  await press(page, 'Edit');
  await field(page, 'amount').fill('25');
  await field(page, 'Message').fill('And also');
  await leave();
  expect([await field(page, 'amount').inputValue(), await field(page, 'Message').inputValue()]).toEqual([
    '25',
    'And also',
  ]);
});

test('says how to get a model when there is none', async () => {
  const page = await chatWith({ tools: shop().tools });
  expect(await page.getByRole('main').innerText()).toContain('--model');
});
