import { realpathSync, statSync } from 'node:fs';
import Module from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { UsageError } from '../../errors';
import type { HookData } from './import-hooks';
import { isEsModule, isTypeScript } from './module-format';
import { Project } from './project';
import type { ProjectOptions } from './project';

/** Node 20 has no public hooks for `require`. These two are the ones that ts-node and tsx rely on too. */
type Loading = Module & { _compile(code: string, file: string): void };
const loader = Module as unknown as {
  _resolveFilename(specifier: string, parent?: Module, ...rest: unknown[]): string;
};

const EXTENSIONS = ['', '.ts', '.js', '.mts', '.mjs', '.cts', '.cjs', '/index.ts', '/index.js'];

/** The absolute path of the module that the user named, with or without its extension. */
export function findModule(name: string): string {
  const paths = EXTENSIONS.map((extension) => resolve(name) + extension);
  const found = paths.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (!found) throw new UsageError(`There is no module ${name}. Give the path of a file, such as src/tools.ts.`);
  return realpathSync(found);
}

/** Runs a module, and gives its exports by name. */
export async function loadModule(options: ProjectOptions): Promise<Record<string, unknown>> {
  const { entry } = options;
  let project: Project | undefined;
  const projectOf = (): Project => (project ??= new Project(options));
  hookRequire(projectOf);

  const allModules = !isEsModule(entry) && isTypeScript(entry) && projectOf().needsEsModule(entry);
  if (allModules || isEsModule(entry)) {
    const data: HookData = { ...options, allModules };
    Module.register('./import-hooks.js', pathToFileURL(__filename), { data });
    return { ...(await import(pathToFileURL(entry).href)) };
  }
  const exported = require(entry);
  const isNamespace = [Object.prototype, null].includes(Object.getPrototypeOf(exported ?? 0));
  return isNamespace ? { ...exported } : { default: exported };
}

function hookRequire(projectOf: () => Project): void {
  for (const extension of ['.ts', '.tsx', '.cts', '.mts']) {
    require.extensions[extension] = (module, file) =>
      (module as Loading)._compile(projectOf().compile(file, 'commonjs'), file);
  }
  const resolveAsNode = loader._resolveFilename;
  loader._resolveFilename = (specifier, parent, ...rest) => {
    const importer = parent?.filename;
    const file = importer && isTypeScript(importer) ? projectOf().resolve(specifier, importer) : undefined;
    return resolveAsNode.call(Module, file ?? specifier, parent, ...rest);
  };
}
