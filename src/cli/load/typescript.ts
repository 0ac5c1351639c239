import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import type TypeScript from 'typescript';
import { UsageError } from '../../errors';

/** Both versions export these two, which give a setting's value after that version's own defaults. */
export type Compiler = typeof TypeScript & {
  getESModuleInterop(options: TypeScript.CompilerOptions): boolean;
  getUseDefineForClassFields(options: TypeScript.CompilerOptions): boolean;
};

/**
 * The project's own TypeScript 5 or 6, since defaults that change reflected types, such as `strict`, differ between
 * them. Otherwise ours: version 7 has no JavaScript API, and has the defaults of 6.
 */
export function compilerFor(file: string): Compiler {
  // Not the file itself: what a TypeScript file requires is resolved by the compiler that is being looked for.
  const projectRequire = createRequire(join(dirname(file), 'package.json'));
  try {
    if (/^[56]\./.test(projectRequire('typescript/package.json').version)) return projectRequire('typescript');
  } catch {
    // The project has none.
  }
  return require('typescript');
}

export function throwIfAny(ts: Compiler, diagnostics: readonly TypeScript.Diagnostic[]): void {
  const lines = diagnostics.slice(0, 5).map(({ file, start = 0, messageText }) => {
    const place = file && `${relative('', file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}: `;
    return `${place ?? ''}${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
  if (lines.length > 0) throw new UsageError(lines.join('\n'));
}
