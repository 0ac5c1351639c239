import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { root, run } from './run';

const folder = mkdtempSync(path.join(tmpdir(), 'toolwright-tutorial-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('every step of the tutorial works in an empty folder, and prints what the page shows', async () => {
  await run(root, 'npm', ['pack', '--pack-destination', folder]);
  const page = readFileSync(path.join(root, 'docs/tutorial.md'), 'utf8');
  const [printed, shown] = [[], []];
  let output;
  for (const [, kind, file, body] of page.matchAll(/^```(\w+) ?(.*)\n([^]*?)^```$/gm)) {
    if (kind === 'sh') output = await run(folder, 'bash', ['-ec', body], { npm_config_prefer_offline: 'true' });
    else if (kind === 'text') {
      printed.push(output);
      shown.push(body);
    } else {
      mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      writeFileSync(path.join(folder, file), body);
    }
  }
  expect(shown).toHaveLength(3);
  expect(printed).toEqual(shown);
}, 900_000);
