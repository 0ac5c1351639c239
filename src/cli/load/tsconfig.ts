import { dirname, resolve } from 'node:path';
import type TypeScript from 'typescript';
import { throwIfAny } from './typescript';
import type { Compiler } from './typescript';

interface Tsconfig {
  path: string;
  options: TypeScript.CompilerOptions;
  fileNames: string[];
}

/** Options and values that only a later compiler knows, and lists of files that are empty. */
const HARMLESS = [5023, 5025, 6046, 18002, 18003];

/** The settings that a file is compiled with, after `extends`. Nothing if no tsconfig.json is above it. */
export function tsconfigOf(ts: Compiler, file: string, given?: string): Tsconfig | undefined {
  const path = given ? resolve(given) : ts.findConfigFile(dirname(file), ts.sys.fileExists);
  if (!path) return undefined;
  const nearest = read(ts, path);
  const holdsFile = ({ fileNames }: Tsconfig): boolean => fileNames.some((name) => resolve(name) === file);
  if (holdsFile(nearest)) return nearest;
  // A tsconfig.json may only list others, as those of Nx and Vite do.
  const listed = nearest.projectReferences?.map((reference) => read(ts, ts.resolveProjectReferencePath(reference)));
  return listed?.find(holdsFile) ?? nearest;
}

function read(ts: Compiler, path: string): Tsconfig & TypeScript.ParsedCommandLine {
  const parsed = ts.getParsedCommandLineOfConfigFile(path, undefined, {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic: (diagnostic) => throwIfAny(ts, [diagnostic]),
  })!;
  const faults = ts.getConfigFileParsingDiagnostics(parsed).filter(({ code }) => !HARMLESS.includes(code));
  throwIfAny(ts, faults);
  return { ...parsed, path };
}
