import { IsString } from 'class-validator';
import { createTool } from 'toolwright';
import { z } from 'zod';
import { shop } from '../inspector/shop';
import { never, tool } from '../support/script';
import { doubleClick, field, follow, group, openTool, pages, press, sees, setContext } from './open-page';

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
  await press(page, 'Remove lines[0]');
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
  await field(page, 'method').selectOption({ label: 'card' });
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
  await group(page, 'Edits').waitFor();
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

test('sends the defaults that it shows, and says at the field what it cannot send', async () => {
  const properties = {
    dryRun: { type: 'boolean', default: false },
    mode: { enum: ['fast', 'safe'], default: 'safe' },
    count: { type: 'integer' },
    at: { type: 'string', format: 'date-time' },
    tags: { type: 'array', items: { type: 'string' } },
  };
  const page = await open(shop([], { more: [echo({ type: 'object', properties })] }));
  const problemAt = (path) => page.locator(`[data-path="${path}"] > .problem`);
  await openTool(page, 'echo');
  expect([await field(page, 'dryRun').inputValue(), await field(page, 'mode').inputValue()]).toEqual([
    'false',
    '"safe"',
  ]);
  await field(page, 'count').fill('12-');
  await press(page, 'Add to tags');
  await press(page, 'Run');
  expect(await problemAt('count').innerText()).toContain('must be a number');
  expect(await problemAt('tags[0]').innerText()).toContain('is empty');
  await field(page, 'count').fill('');
  await press(page, 'Remove tags[0]');
  await field(page, 'at').fill('2026-03-01');
  await press(page, 'Run');
  expect(await problemAt('at').innerText()).toContain('the time is missing');
  await field(page, 'at').fill('');
  await press(page, 'Run');
  await sees(page.getByRole('status'), 'finished');
  expect(await resultOf(page)).toEqual({ dryRun: false, mode: 'safe' });

  await press(page, 'JSON');
  await field(page, 'Arguments as JSON').fill('{"count": null}');
  await press(page, 'Form');
  await press(page, 'Run');
  expect(await problemAt('count').innerText()).toContain('would count it as left out');
});

test('runs a tool once for a double click, and shows the result of a call that was approved under Runs', async () => {
  const ran = jest.fn(() => 'pong');
  const page = await open(shop([], { more: [tool('ping', ran)] }));
  await openTool(page, 'ping');
  await doubleClick(page, page.getByRole('button', { name: 'Run', exact: true }), () => sees(page, 'pong'));
  await openTool(page, 'refund');
  await field(page, 'amount').fill('20');
  await press(page, 'Run');
  await sees(page, 'waits for your approval');
  await follow(page, /^Runs/);
  await press(page, 'Approve');
  await sees(page.getByRole('status'), 'finished');
  await follow(page, /^Tools/);
  await sees(group(page, 'Result'), 'Refunded 20');
  expect(await page.locator('.run .badge').allInnerTexts()).toEqual(['finished', 'approved by inspector']);
  expect(ran).toHaveBeenCalledTimes(1);
});

test('folds a result of a megabyte into a tree, with its size, and copies it whole', async () => {
  const result = {
    rows: Array.from({ length: 3000 }, (_, id) => ({ id, note: 'n'.repeat(100) })),
    log: 'x'.repeat(700_000),
  };
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await open(shop([], { more: [tool('dump', () => result)] }), { permissions });
  await openTool(page, 'dump');
  await press(page, 'Run');
  const shown = group(page, 'Result');
  await sees(shown, `${JSON.stringify(result).length.toLocaleString('en')} characters`);
  await press(page, 'Copy');
  await sees(shown, 'Copied');
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe(JSON.stringify(result));
  await shown.getByText('"log"').click();
  await shown.getByText('"rows"').click();
  await sees(shown, 'Show more of 3,000 items');
  await sees(shown, 'Show more than the first 4,000');
  expect((await shown.innerText()).length).toBeLessThan(20_000);
});

test('puts the best match first among hundreds of tools, and names a tool whose guard throws', async () => {
  const many = Array.from({ length: 300 }, (_, index) => tool(`get_user_${index}`, never));
  const guarded = tool('audit', never, { enabled: ({ context }) => context.roles.includes('admin') });
  const page = await open(shop([], { more: [...many, tool('get_user', () => 'Found.'), guarded] }));
  await sees(page.getByRole('alert'), /enables audit throws\. TypeError/);
  await setContext(page, '{"userId": "u2"}');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await field(page, 'Filter tools').fill('getUser');
  await page.locator('.entry').first().click();
  await page.getByRole('heading', { name: 'get_user', exact: true }).waitFor();
  await press(page, 'Run');
  await sees(group(page, 'Result'), 'Found.');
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
