import { shop } from '../inspector/shop';
import { calls } from '../support/script';
import { follow, group, openTool, pages, press, say, sees } from './open-page';

const open = pages();

test('finds, runs and approves a tool by keyboard alone', async () => {
  const app = shop();
  const page = await open(app);
  const { keyboard } = page;
  async function tabTo(target) {
    await target.waitFor();
    for (let presses = 0; presses < 20; presses++) {
      await keyboard.press('Tab');
      if (await target.and(page.locator(':focus-visible')).count()) return;
    }
    throw new Error(`Tab does not reach ${target}.`);
  }

  await tabTo(page.getByRole('searchbox'));
  await keyboard.type('orders');
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await keyboard.press(key);
  await tabTo(page.getByLabel('amount'));
  await keyboard.type('12\n');
  await tabTo(page.getByRole('button', { name: 'Approve' }));
  expect(app.refunds).toEqual([]);
  await keyboard.press('Enter');
  await sees(group(page, 'Result'), 'Refunded 12');
});

test("follows the system's light or dark, until it is switched", async () => {
  const page = await open(shop(), { colorScheme: 'dark' });
  const isDark = async () => /^rgb\(\d\d,/.test(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
  expect(await isDark()).toBe(true);
  await page.emulateMedia({ colorScheme: 'light' });
  expect(await isDark()).toBe(false);
  await press(page, 'Switch between light and dark');
  expect(await isDark()).toBe(true);
});

test.each([360, 900])('needs no sideways scrolling in a window %i pixels wide', async (width) => {
  const script = [calls(['search_products', { query: 'x'.repeat(300) }], ['refund', { amount: 5 }])];
  const page = await open(shop(script), { viewport: { width, height: 700 } });
  const overflowing = () =>
    page
      .locator('html, .top, .pane, .scroller, .trace')
      .evaluateAll((parts) =>
        parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.className),
      );
  await openTool(page, 'place_order');
  expect(await overflowing()).toEqual([]);
  await follow(page, 'Chat');
  await say(page, 'y'.repeat(300));
  await sees(page, 'waits for your approval');
  expect(await overflowing()).toEqual([]);
  await follow(page, /^Runs/);
  await sees(page, 'Open the thread');
  expect(await overflowing()).toEqual([]);
});

test('says so when the inspector has stopped', async () => {
  const page = await open(shop());
  await sees(page, 'refund');
  await page.inspector.close();
  expect(await page.getByRole('alert').innerText()).toContain('does not answer');
});
