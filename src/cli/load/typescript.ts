import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import type TypeScript from 'typescript';
import { UsageError } from '../../errors';

/** Both versions export these two, which give a setting's value after that version's own defaults. */
export type Compiler = typeof TypeScript & {
  getESModuleInterop(options: TypeScript.CompilerOptions): boolean;
  getUseDefineForClassFields(options: TypeScript.CompilerOptions): boolean;
};

/** Version 7 has no JavaScript API. This keeps it as `tsc`, and gives its name to version 6. */
const BESIDE_SEVEN = 'typescript@npm:@typescript/typescript6 @typescript/native@npm:typescript@7';

/**
 * The project's own TypeScript 5 or 6, since defaults that change reflected types, such as `strict`, differ between
 * them. Otherwise one that is installed beside toolwright.
 */
export function compilerFor(file: string): Compiler {
  // Not the file itself: what a TypeScript file requires is resolved by the compiler that is being looked for.
  const loaders = [join(dirname(file), 'package.json'), __filename].map((start) => createRequire(start));
  const load = loaders.find((loader) => /^[56]\./.test(versionFor(loader)));
  if (load) return load('typescript');
  const version = versionFor(loaders[0]);
  throw new UsageError(
    `The command needs TypeScript 5 or 6 to load ${relative('', file)}, and the project has ${version}. ` +
      `Run: npm install --save-dev ${version.startsWith('7.') ? BESIDE_SEVEN : 'typescript@6'}`,
  );
}

function versionFor(load: NodeJS.Require): string {
  try {
    return load('typescript/package.json').version;
  } catch {
    return 'none';
  }
}

export function throwIfAny(ts: Compiler, diagnostics: readonly TypeScript.Diagnostic[]): void {
  const lines = diagnostics.slice(0, 5).map(({ file, start = 0, messageText }) => {
    const place = file && `${relative('', file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}: `;
    return `${place ?? ''}${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
  if (lines.length > 0) throw new UsageError(lines.join('\n'));
}
