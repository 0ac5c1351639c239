import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { Inspection } from '../../src/inspector/inspection';
import { serve } from '../../src/inspector/server';

export function launchChromium(): Promise<Browser> {
  const onPath = process.env.PATH!.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('The browser tests need chromium on PATH, or its path in CHROMIUM.');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  return chromium.launch({ executablePath, args });
}

/**
 * Gives a function that opens an inspector, or the address of one.
 * After each test, the page must have logged no error and stayed at home.
 */
export function pages() {
  jest.setTimeout(180_000);
  let browser: Browser;
  let closers: (() => Promise<void>)[] = [];
  let faults: string[] = [];
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());
  afterEach(async () => {
    const seen = [...faults];
    for (const close of closers) await close();
    [closers, faults] = [[], []];
    expect(seen).toEqual([]);
  });

  return async (subject, options: BrowserContextOptions & { address?: (url: string) => string } = {}) => {
    const inspector =
      typeof subject === 'string' ? { url: subject, close: async () => {} } : await serve(new Inspection(subject));
    const page = await browser.newPage({ viewport: { width: 1360, height: 850 }, ...options });
    closers.push(() => page.close(), inspector.close);
    page.setDefaultTimeout(60_000);
    const { origin } = new URL(inspector.url);
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('dialog', (dialog) => faults.push(`A dialog: ${dialog.message()}`));
    page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
    page.on('console', (message) => {
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        faults.push(message.text());
    });
    await page.goto(options.address?.(inspector.url) ?? inspector.url);
    return Object.assign(page, { inspector });
  };
}

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

export const follow = (page: Page, name: string | RegExp) => page.getByRole('link', { name }).first().click();

export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

export const group = (page: Page, name: string) => page.getByRole('group', { name, exact: true });

export const sees = (scope: Pick<Page, 'getByText'>, text: string | RegExp) => scope.getByText(text).first().waitFor();

export async function openTool(page: Page, name: string) {
  await follow(page, new RegExp(`^${name}`));
  await page.getByRole('heading', { name, level: 1 }).waitFor();
}

export async function say(page: Page, text: string) {
  await page.getByRole('button', { name: 'Send' }).waitFor();
  await field(page, 'Message').fill(text);
  await field(page, 'Message').press('Enter');
}

export async function setContext(page: Page, text: string) {
  await press(page, 'Context');
  await field(page, 'Context as JSON').fill(text);
  await press(page, 'Save');
}

/** The second click comes once the first has had its effect, which is when it does harm. */
export async function doubleClick(page: Page, button: Locator, effect: () => Promise<unknown>) {
  await button.click();
  await effect();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

export async function openChat(page: Page) {
  await follow(page, /^Chat/);
  return Object.assign(page, { log: page.getByRole('log'), timeline: page.getByRole('complementary') });
}
