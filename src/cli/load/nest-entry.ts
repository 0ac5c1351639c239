import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join, parse } from 'node:path';

/** Whether a file is the `main.ts` of a NestJS application. It must be known before the file is run. */
export function startsNestServer(file: string): boolean {
  const source = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return source.includes('NestFactory') && source.includes('.listen(');
}

/** The `main.ts` that starts a module. It usually loads the settings, and sets global guards, pipes and serialisers. */
export function mainFileOf(module: string): string | undefined {
  const main = join(dirname(module), `main${extname(module)}`);
  if (!startsNestServer(main) || !/\bModule\)?\(\{/.test(readFileSync(module, 'utf8'))) return undefined;
  const imported = readFileSync(main, 'utf8').replace(/\.[cm]?[jt]s(?=['"])/g, '');
  return ["'", '"'].some((quote) => imported.includes(`./${parse(module).name}${quote}`)) ? main : undefined;
}

/** The modules among some exports that none of the others imports. */
export function rootModulesAmong(values: unknown[]): object[] {
  const isModule = (value: unknown): value is object =>
    typeof value === 'function' &&
    ['imports', 'controllers', 'providers'].some((key) => Reflect.hasOwnMetadata(key, value));
  const modules = [...new Set(values.filter(isModule))];
  return modules.filter((module) => !modules.some((other) => Reflect.getMetadata('imports', other)?.includes(module)));
}
