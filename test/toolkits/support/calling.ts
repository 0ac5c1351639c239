import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scanToolkits, textOf } from 'toolwright';

/** Calls a toolkit's tools as an agent with no error policy would. `ok` and `error` give the text that the model reads. */
export function caller(toolkit, defaults = {}) {
  const tools = scanToolkits([toolkit]);
  const call = (name, args = {}, options = {}) =>
    tools.get(name).call({ id: 'call_1', name, args }, { ...defaults, ...options });
  const expecting =
    (status) =>
    async (name, args = {}, options = {}) => {
      const message = await call(name, args, options);
      if (message.status !== status) throw new Error(`Expected ${status}, but got: ${textOf(message.content)}`);
      return textOf(message.content);
    };
  const ok = expecting('success');
  return {
    call,
    ok,
    error: expecting('error'),
    json: async (...args: Parameters<typeof ok>) => JSON.parse(await ok(...args)),
  };
}

/** A folder that is removed when the file's tests are over. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'toolkits-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function eventually(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 20));
}
