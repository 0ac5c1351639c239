import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const root = join(__dirname, '../..');

/** An empty folder whose programs see the built package and its types, as a user's do. It lasts for the test file. */
export function userProject() {
  const folder = mkdtempSync(join(tmpdir(), 'toolwright-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const project = join(folder, 'project');
  for (const directory of [project, join(folder, 'node_modules')]) mkdirSync(directory);
  symlinkSync(root, join(folder, 'node_modules/toolwright'));
  symlinkSync(join(root, 'node_modules'), join(project, 'node_modules'));
  return project;
}
