import { IsString } from 'class-validator';
import { createTool } from 'toolwright';
import { z } from 'zod';
import { shop } from '../cli/inspector/shop';
import { never, tool } from '../support/script';
import { field, follow, group, openTool, pages, press, sees, setContext } from './open-page';

const open = pages();

const resultOf = async (page) => JSON.parse(await group(page, 'Result').locator('pre').innerText());
const echo = (schema, options = {}) =>
  createTool({ name: 'echo', description: 'Echo.', schema, run: (args) => args, ...options });

test('lists the tools by toolkit, filters them, and shows the schema that the model gets', async () => {
  const app = shop();
  const page = await open(app);
  await sees(page.getByRole('region', { name: 'Orders' }), 'place_order');
  await field(page, 'Filter tools').fill('CUSTOMER back');
  expect(await page.locator('.entry code').allInnerTexts()).toEqual(['refund']);
  await openTool(page, 'refund');
  await sees(page.getByRole('main'), 'needs approval');
  expect(JSON.parse(await page.locator('.outcome pre').innerText())).toEqual(app.tools.definitions()[3]);
});

test('runs a tool from a form with lists and nested objects, and marks what is invalid', async () => {
  const page = await open(shop());
  await openTool(page, 'place_order');
  await field(page, 'sku').fill('A');
  await field(page, 'quantity').fill('50');
  await press(page, 'Add address');
  await press(page, 'Run');
  await sees(page.locator('.problem'), 'at most 20');

  await field(page, 'quantity').fill('2');
  await press(page, 'Remove address');
  await press(page, 'Add to lines');
  await field(page, 'sku').nth(1).fill('B');
  await field(page, 'quantity').nth(1).fill('3');
  await press(page, 'Remove item 0');
  await field(page, 'gift').selectOption({ label: 'false' });
  await press(page, 'Run');
  await sees(group(page, 'State changes'), 'orders 10 → 11');
  expect(await resultOf(page)).toEqual({ lines: [{ sku: 'B', quantity: 3 }], shipping: 'standard', gift: false });
  expect(await page.locator('.problem').count()).toBe(0);
});

const Tree: any = z.object({ name: z.string(), child: z.lazy(() => Tree).optional() });
const Payment = z.object({
  method: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('card'), number: z.string() }),
    z.object({ kind: z.literal('bank'), iban: z.string() }),
  ]),
  scores: z.record(z.string(), z.number()).optional(),
  anything: z.unknown().optional(),
  tree: Tree.optional(),
  day: z.iso.date().optional(),
  note: z.string().nullable().optional(),
  level: z.number().default(3),
});

test('has fields for unions, records, dates and recursive schemas', async () => {
  const page = await open(shop([], { more: [echo(Payment)] }));
  await openTool(page, 'echo');
  await field(page, 'number').fill('4242');
  await field(page, 'method').selectOption({ label: 'bank' });
  await field(page, 'iban').fill('NO93');
  await field(page, 'scores').pressSequentially('{"a": 1}');
  await field(page, 'anything').pressSequentially('[1, {"b": null}]');
  await field(page, 'day').fill('2026-03-01');
  await press(page, 'Add tree');
  await press(page, 'Add child');
  await field(page, 'name').nth(0).fill('root');
  await field(page, 'name').nth(1).fill('leaf');
  await press(page, 'Run');
  expect(await resultOf(page)).toEqual({
    method: { kind: 'bank', iban: 'NO93' },
    scores: { a: 1 },
    anything: [1, { b: null }],
    tree: { name: 'root', child: { name: 'leaf' } },
    day: '2026-03-01',
    level: 3,
  });
});

test('changes nothing but the edited field when a call is edited for approval', async () => {
  const args = { method: { kind: 'bank', iban: '' }, scores: {}, anything: 'x', note: null, tree: { name: 'a' } };
  const page = await open(shop([], { more: [echo(Payment, { approval: true })] }));
  await openTool(page, 'echo');
  await press(page, 'JSON');
  await field(page, 'Arguments as JSON').fill(JSON.stringify(args));
  await press(page, 'Run');
  await press(page, 'Edit');
  await field(page, 'name').fill('b');
  await press(page, 'Approve with edits');
  expect(await group(page, 'Edits').getByRole('listitem').allInnerTexts()).toEqual(['tree.name "a" → "b"']);
});

test('sends JSON as it is written, shows its repairs, and keeps it over a reload', async () => {
  const page = await open(shop());
  await press(page, 'JSON');
  await field(page, 'Arguments as JSON').fill('{"query": ');
  await press(page, 'Form');
  await sees(page.getByRole('alert'), 'This is not JSON');
  await field(page, 'Arguments as JSON').fill('{"query": "kettle", "limit": "3"}');
  await field(page, 'Arguments as JSON').press('Control+Enter');
  await sees(group(page, 'Repairs'), 'limit "3" → 3');
  await page.reload();
  expect(await resultOf(page)).toMatchObject({ limit: 3 });
  await press(page, 'Form');
  expect(await field(page, 'query').inputValue()).toBe('kettle');
});

test('runs a call that needs approval only once it is approved', async () => {
  const app = shop();
  const page = await open(app);
  await openTool(page, 'refund');
  await field(page, 'amount').fill('20');
  await press(page, 'Run');
  await press(page, 'Deny');
  await sees(group(page, 'Result'), 'denied');
  await press(page, 'Run');
  await sees(page, 'waits for your approval');
  expect(app.refunds).toEqual([]);
  await press(page, 'Approve');
  await sees(group(page, 'Result'), 'Refunded 20 to u1.');
  expect(app.refunds).toHaveLength(1);
});

test('checks an edited context, and uses it from then on', async () => {
  class Context {
    @IsString() role!: string;
  }
  const page = await open({ ...shop([], { contextSchema: Context }), context: {} });
  await sees(page.getByRole('alert'), /Edit the context[^]*role/);
  await setContext(page, '{"role": 5}');
  await sees(page.getByRole('dialog').getByRole('alert'), 'role');
  await press(page, 'Cancel');
  await setContext(page, '{"role": "guest"}');
  await openTool(page, 'set_price');
  await sees(page, 'disabled in this context');
  await setContext(page, '{"role": "admin"}');
  await page.getByText('disabled in this context').waitFor({ state: 'detached' });
  await page.reload();
  await field(page, 'price').fill('9.5');
  await press(page, 'Run');
  await sees(group(page, 'Result'), 'Now 9.5.');
});

test('shows an error in full, stops a call, and lists both under Runs', async () => {
  const fail = () => Promise.reject(new Error('No database', { cause: new Error('Refused') }));
  const page = await open(shop([], { more: [tool('fail', fail), tool('hang', never)] }));
  await openTool(page, 'fail');
  await press(page, 'Run');
  await page.getByText('Stack and causes').click();
  await sees(page.getByRole('alert'), /tools\.test\.ts[^]*Refused/);
  await openTool(page, 'hang');
  await press(page, 'Run');
  await press(page, 'Stop');
  await follow(page, /^Runs/);
  await sees(page.getByRole('region', { name: 'Run: hang' }), 'stopped');
  await follow(page, /^fail/);
  await sees(page.getByRole('alert'), 'No database');
});
