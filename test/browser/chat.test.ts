import { assistantMessage } from 'toolwright';
import { shop } from '../cli/inspector/shop';
import { calls, gate, never, tool } from '../support/script';
import { field, follow, group, pages, press, say, sees } from './open-page';

const open = pages();

async function openChat(app) {
  const page = await open(app);
  await follow(page, 'Chat');
  return Object.assign(page, { log: page.getByRole('log'), timeline: page.getByRole('complementary') });
}

test('streams a reply, also across a reload, and shows it once', async () => {
  const { opened, open: finish } = gate();
  async function generate({ onDelta }) {
    await onDelta({ type: 'text', text: 'Good ' });
    await opened;
    return { message: assistantMessage('Good morning.'), finish: 'stop' };
  }
  const page = await openChat(shop([], { model: { generate } }));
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
  const page = await openChat(shop([{ ...order, usage: { inputTokens: 1200, outputTokens: 30 } }, 'Ordered.']));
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
  const page = await openChat(app);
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
  expect(app.refunds).toMatchObject([{ amount: 10 }, { amount: 15 }]);
  expect(app.model.requests[1].messages.at(-1)!.content).toContain('Paid already');
});

test('opens a stored thread from any page of the list, and continues it', async () => {
  const app = shop(({ messages }) => `Reply to ${messages.length} messages.`);
  await app.agent.invoke('An old question', { threadId: 'order #1/ü&' });
  await new Promise((resolve) => setTimeout(resolve, 5));
  for (let count = 0; count < 50; count++) await app.agent.invoke('Hi', { threadId: `later-${count}` });
  const page = await openChat(app);
  await press(page, 'Older threads');
  await follow(page, 'order #1/ü&');
  await sees(page.log, 'An old question');
  await say(page, 'And now?');
  await sees(page.log, 'Reply to 4 messages.');
  await follow(page, 'New thread');
  await sees(page.log, 'Chat with the agent');
});

test('shows the error of a failed run, and resumes it', async () => {
  const page = await openChat(shop([new Error('The provider is down'), 'Back again.']));
  await say(page, 'Hello');
  await sees(page.log, 'The provider is down');
  await press(page, 'Resume');
  await sees(page.log, 'Back again.');
});

test('shows the progress of a call, and stops the run', async () => {
  const slow = tool('slow', (_args, { streamWriter }) => (streamWriter('Half way'), never()));
  const page = await openChat(shop([calls('slow')], { more: [slow] }));
  await say(page, 'Go');
  await sees(page.log, 'Half way');
  await page.getByRole('main').getByRole('button', { name: 'Stop' }).click();
  await sees(page.timeline, 'stopped');
  await page.locator('.call summary').click();
  await sees(page.log, 'outcome is unknown');
});

test('says how to get a model when there is none', async () => {
  const page = await openChat({ tools: shop().tools });
  expect(await page.getByRole('main').innerText()).toContain('--model');
});
