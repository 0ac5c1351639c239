import { spawn } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type { Browser, Page } from 'playwright-core';
import { field, follow, launchChromium, press, say, sees } from './open-page';

const root = path.resolve(__dirname, '../..');
const server = spawn('node', [require.resolve('ts-node/dist/bin'), 'samples/chat/server.ts'], {
  cwd: root,
  env: { ...process.env, TOOLWRIGHT_MODEL: '', PORT: '0' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
let [browser, page, url, faults]: [Browser?, Page?, string?, string[]?] = [];

jest.setTimeout(180_000);
beforeAll(async () => {
  for await (const line of createInterface(server.stdout)) if ((url = /http:\S+/.exec(line)?.[0])) break;
  browser = await launchChromium();
});
afterAll(() => (server.kill(), browser?.close()));

beforeEach(async () => {
  [page, faults] = [await browser.newPage({ viewport: { width: 1180, height: 820 } }), []];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('request', (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  await page.goto(url);
});
afterEach(async () => {
  await page.close();
  expect(faults).toEqual([]);
});

/** With SCREENSHOTS set to a folder, the tests leave pictures there. */
const shoot = async (name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
const answered = () => page.getByRole('button', { name: 'Regenerate' }).waitFor();
const log = () => page.getByRole('log');

async function expectSameAfterReload() {
  await answered();
  const before = await log().innerText();
  await page.reload();
  await answered();
  expect(await log().innerText()).toBe(before);
}

test('stops a reply, has it written again, and follows that across a reload, as Markdown', async () => {
  await sees(page, 'How can we help?');
  await sees(page, 'scripted, not a real one');
  await shoot('welcome');
  await press(page, 'What should I pack?');
  await sees(log(), 'For two');
  await press(page, 'Stop');
  await expectSameAfterReload();
  expect(await log().innerText()).not.toContain('reach it');

  await Promise.all([page.waitForResponse(`${url}/api/chat`), press(page, 'Regenerate')]);
  await sees(log(), 'For two');
  await page.reload();
  await sees(log(), 'where you can reach it.');
  await expectSameAfterReload();
  expect([await page.getByRole('row').count(), await page.getByRole('article').count()]).toEqual([4, 2]);
  await page.emulateMedia({ colorScheme: 'dark' });
  await shoot('markdown');
});

test('sends an attachment, edits a message, and switches between threads and deletes one', async () => {
  await sees(page, 'How can we help?');
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 260, height: 160 } });
  await field(page, 'Attach').setInputFiles({ name: 'photo.png', mimeType: 'image/png', buffer });
  await say(page, 'Is this <b>torn</b>?');
  await sees(log(), 'attachment has arrived');
  await say(page, 'Hello');
  await sees(log(), 'I am a script');
  await answered();
  await page.getByRole('button', { name: 'Edit' }).last().click();
  await field(page, 'Edited message').fill('And my order?');
  await shoot('edit');
  await press(page, 'Save');
  await sees(log(), 'Ridge 2 tent');
  await expectSameAfterReload();
  expect(await log().innerText()).toMatch(/^Is this <b>torn<\/b>\?(?![^]*Hello)/);
  await page.setViewportSize({ width: 390, height: 760 });
  await shoot('phone');

  await follow(page, '+ New chat');
  await sees(page, 'How can we help?');
  await follow(page, /^Is this/);
  await page.getByAltText('photo.png').waitFor();
  await press(page, 'Delete Is this <b>torn</b>?');
  await sees(page, 'How can we help?');
  await page.getByRole('link', { name: /^Is this/ }).waitFor({ state: 'detached' });
});

test('shows a card, asks a question, and keeps an approval across a reload and a regeneration', async () => {
  await press(page, 'Where is my order?');
  await sees(log(), 'Ridge 2 tent');
  await say(page, 'Change the delivery day');
  await field(page, 'Another answer').waitFor();
  await shoot('question');
  await press(page, 'Saturday');
  await sees(log(), 'the courier will come on Saturday');
  await say(page, 'On second thoughts, I would like a refund');
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  await page.reload();
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  await shoot('approval');
  await press(page, 'Approve');
  await answered();
  const first = await page.getByRole('article').last().innerText();
  await press(page, 'Regenerate');
  await sees(page.getByRole('article').last(), first.includes('Good news') ? 'Here you are' : 'Good news');
  await expectSameAfterReload();
  expect(await page.getByText('Refunded', { exact: true }).count()).toBe(1);
});
