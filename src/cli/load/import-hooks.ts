import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isEsModule, isTypeScript } from './module-format';
import { Project } from './project';
import type { ProjectOptions } from './project';

// Node's hooks for `import`. They run in a thread of their own.

export interface HookData extends ProjectOptions {
  /** Every `.ts` file is an ES module, whatever package.json says. */
  allModules: boolean;
}

let data: HookData;
let project: Project | undefined;

const projectOf = (): Project => (project ??= new Project(data));
const typeScriptAt = (url = ''): string | undefined =>
  url.startsWith('file:') && isTypeScript(fileURLToPath(url)) ? fileURLToPath(url) : undefined;

export const initialize: InitializeHook<HookData> = (given) => {
  data = given;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  const importer = typeScriptAt(context.parentURL);
  const file = importer && projectOf().resolve(specifier, importer);
  if (!file) return next(specifier, context);
  const resolved = await next(pathToFileURL(file).href, context);
  return file.endsWith('.json') ? { ...resolved, importAttributes: { type: 'json' } } : resolved;
};

export const load: LoadHook = (url, context, next) => {
  const file = typeScriptAt(url);
  if (!file) return next(url, context);
  const format = isEsModule(file) || (data.allModules && !file.endsWith('.cts')) ? 'module' : 'commonjs';
  return { format, source: projectOf().compile(file, format), shortCircuit: true };
};
