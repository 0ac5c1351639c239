import { createTool, toolResult } from 'toolwright';
import { shop } from '../inspector/shop';
import { calls, tool } from '../support/script';
import { field, follow, group, openTool, pages, press, say, sees } from './open-page';

const open = pages();

const MARKUP = '<img src=/x onerror=alert(1)><script>alert(2)</script><b>bold</b> [link](/y)';
const PIXEL = 'data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==';

const madeFromMarkup = (page) => page.locator('#app :is(img, script, b, a[href="/y"])').count();

test('shows markup in a description, a schema, a result and an error as text', async () => {
  const properties = { note: { type: 'string', description: MARKUP }, kind: { enum: [MARKUP] } };
  const schema = { type: 'object', properties };
  const more = [
    createTool({ name: 'show', description: MARKUP, schema, run: () => MARKUP }),
    tool('fail', () => Promise.reject(new Error(MARKUP))),
  ];
  const page = await open(shop([], { more }));
  await openTool(page, 'show');
  await press(page, 'Run');
  expect(await group(page, 'Result').locator('pre').innerText()).toBe(MARKUP);
  expect(await page.locator('.description, .field .hint').allInnerTexts()).toEqual([MARKUP, MARKUP]);
  expect(await madeFromMarkup(page)).toBe(0);
  await openTool(page, 'fail');
  await press(page, 'Run');
  await sees(page.getByRole('alert'), MARKUP);
  expect(await madeFromMarkup(page)).toBe(0);
});

test('shows markup from a model and a user as no more than text', async () => {
  const page = await open(shop([{ reasoning: MARKUP, ...calls([MARKUP, { [MARKUP]: MARKUP }]) }, MARKUP]));
  await follow(page, 'Chat');
  await say(page, MARKUP);
  await sees(page.getByRole('complementary'), 'finished');
  await page.locator('.call').waitFor();
  await sees(page.locator('.markdown'), 'link');
  for (const summary of await page.locator(':is(.call, .reasoning, .step > details) > summary').all())
    await summary.click();
  expect(await page.locator('.from-user, .reasoning p').allInnerTexts()).toEqual([MARKUP, MARKUP]);
  expect(await page.locator('.markdown').last().innerText()).toBe(MARKUP.replace('[link](/y)', 'link'));
  expect(await madeFromMarkup(page)).toBe(0);
});

test('shows an answer as Markdown, and loads no image of it', async () => {
  const answer = '**Two** kettles:\n\n| a |\n|---|\n| `b` |\n\n![chart](/chart.png) [shop](https://shop.test/)';
  const page = await open(shop([answer]));
  await follow(page, 'Chat');
  await say(page, 'Hello');
  await sees(page.getByRole('log'), 'Image, not loaded: chart /chart.png');
  await page.locator('.markdown a[href="https://shop.test/"][target=_blank]').waitFor();
  expect(await page.locator('.markdown :is(strong, td code, img)').allInnerTexts()).toEqual(['Two', 'b']);
});

test('shows an image only if it is raster data', async () => {
  const urls = [PIXEL, `data:image/svg+xml;base64,${btoa('<svg/>')}`, 'https://images.test/a.png'];
  const content = urls.map((url) => ({ type: 'image' as const, url }));
  const page = await open(shop([], { more: [tool('draw', () => toolResult({ content }))] }));
  await openTool(page, 'draw');
  await press(page, 'Run');
  await sees(page, `Image, not loaded: ${urls[1]}`);
  await sees(page, `Image, not loaded: ${urls[2]}`);
  expect(await page.locator('img').evaluate((image: any) => image.decode().then(() => image.src))).toBe(PIXEL);
});

test('spells out characters that would reorder the arguments up for approval', async () => {
  const page = await open(shop([], { more: [tool('pay', () => 'ok', { approval: true })] }));
  await openTool(page, 'pay');
  await field(page, 'Arguments as JSON').fill('{"to": "a\u202ebc"}');
  await press(page, 'Run');
  expect(await page.locator('.approval pre').innerText()).toBe('{ "to": "a\\u202ebc" }');
});

test.each([
  ['no', ''],
  ['a wrong', '#token=wrong'],
])('shows nothing with %s token, until the whole address is given', async (_name, fragment) => {
  const page = await open(shop(), { address: (url) => url.replace(/#.*/, fragment) });
  await sees(page.getByRole('alert'), 'The token is missing or wrong');
  expect(await page.content()).not.toContain('refund');
  expect(
    await page.evaluate(() => fetch('/api/overview', { method: 'POST', body: '{}' }).then(({ status }) => status)),
  ).toBe(401);
  await page.evaluate(`location.href = ${JSON.stringify(page.inspector.url)}`);
  await sees(page, 'refund');
});

test('keeps the token out of the address, referrers and cookies', async () => {
  const page = await open(shop());
  const token = page.inspector.url.split('=')[1];
  const [request] = await Promise.all([page.waitForRequest(/api\/call/), press(page, 'Run')]);
  const { authorization, ...others } = await request.allHeaders();
  expect(authorization).toContain(token);
  expect(JSON.stringify([page.url(), request.url(), others, await page.context().cookies()])).not.toContain(token);
});
