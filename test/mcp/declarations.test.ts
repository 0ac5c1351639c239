import { join } from 'node:path';
import ts from 'typescript';

const folder = join(__dirname, '../../dist/mcp');

test('the declarations compile without skipLibCheck, whichever packages of the SDK are missing', () => {
  const options = { strict: true, module: ts.ModuleKind.Node16, target: ts.ScriptTarget.ES2022, types: ['node'] };
  const host = ts.createCompilerHost(options);
  host.fileExists = (file) => !file.includes('@modelcontextprotocol') && ts.sys.fileExists(file);
  const program = ts.createProgram([join(folder, 'index.d.ts')], options, host);
  const ours = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(folder));
  expect(ours.length).toBeGreaterThan(5);
  expect(ours.flatMap((file) => program.getSemanticDiagnostics(file)).map(({ messageText }) => messageText)).toEqual(
    [],
  );
});
