import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { preProcessFile } from 'typescript';

const root = join(__dirname, '../src');

function importsOf(file: string): string[] {
  return preProcessFile(readFileSync(file, 'utf8'), true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName))
    .flatMap((path) => [`${path}.ts`, `${path}.tsx`, join(path, 'index.ts')].filter(existsSync));
}

test('no file of src imports itself by way of others, not even for a type', () => {
  const [circles, finished] = [[], new Set()];
  function visit(file: string, path: string[]) {
    if (path.includes(file))
      circles.push([...path.slice(path.indexOf(file)), file].map((step) => relative(root, step)).join(' → '));
    else if (!finished.has(file)) importsOf(file).forEach((next) => visit(next, [...path, file]));
    if (!path.includes(file)) finished.add(file);
  }
  const files = (readdirSync(root, { recursive: true }) as string[]).filter((name) => /\.tsx?$/.test(name));
  for (const name of files) visit(join(root, name), []);
  expect(finished.size).toBeGreaterThan(200);
  expect(circles).toEqual([]);
});
