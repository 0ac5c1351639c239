import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';

const directory = process.env.TOOLWRIGHT_DATA_DIR ?? path.resolve(__dirname, '../../../shared/data');

export const dataPath = (file) => path.join(directory, file);

export const readData = (file) => readFileSync(dataPath(file), 'utf8');

export const readJsonLines = (file) =>
  readData(file)
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => JSON.parse(line));

/** A suite that reads the public test data. Without the data it says that it was skipped, and in CI it fails. */
export function describeWithData(name, body) {
  if (existsSync(directory)) return describe(name, body);
  if (process.env.CI) throw new Error(`The test data is missing from ${directory}. Set TOOLWRIGHT_DATA_DIR.`);
  process.stderr.write(`Skipped "${name}": no test data. Set TOOLWRIGHT_DATA_DIR (see docs/contributing.md).\n`);
  test.skip(name, () => {});
}
