import { join } from 'node:path';
import ts from 'typescript';

test('a handler compiles only with the kind of request that its context takes', () => {
  const file = join(__dirname, 'support/mountings.ts');
  const program = ts.createProgram([file], {
    strict: true,
    esModuleInterop: true,
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es2023.d.ts'],
    types: ['node'],
  });
  const found = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(found.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' '))).toEqual([]);
});
