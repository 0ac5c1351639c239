import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { resolve } from 'node:path';
import type TypeScript from 'typescript';
import { tsconfigOf } from './tsconfig';
import { compilerFor, throwIfAny } from './typescript';
import type { Compiler } from './typescript';

export interface ProjectOptions {
  /** The absolute path of the module that the user named. */
  entry: string;
  tsconfig?: string;
  /** Emits metadata only if the project's own build would. Default: always. */
  asConfigured?: boolean;
}

type Format = 'module' | 'commonjs';

/**
 * Compiles a project's files on demand, as tsc would but without checking types. The compiler sees the whole program,
 * since one file alone cannot tell whether an imported name is a class, an enum or only a type.
 */
export class Project {
  private readonly ts: Compiler;
  private readonly options: TypeScript.CompilerOptions;
  private readonly ambientFiles: string[];
  private readonly programs: Record<Format, TypeScript.Program[]> = { module: [], commonjs: [] };

  constructor({ entry, tsconfig, asConfigured }: ProjectOptions) {
    const ts = (this.ts = compilerFor(entry));
    const config = tsconfigOf(ts, entry, tsconfig);
    const own = config?.options ?? { strict: true, target: ts.ScriptTarget.ES2022, esModuleInterop: true };
    this.ambientFiles = config?.fileNames.filter((name) => name.endsWith('.d.ts')) ?? [];
    this.options = {
      ...own,
      experimentalDecorators: true,
      emitDecoratorMetadata: asConfigured && config ? own.emitDecoratorMetadata : true,
      useDefineForClassFields: ts.getUseDefineForClassFields(own),
      esModuleInterop: ts.getESModuleInterop(own),
      target: ts.ScriptTarget.ES2022,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      resolveJsonModule: true,
    };
  }

  /** The file of the project that an import means. Nothing for a package, which is left to Node. */
  resolve(specifier: string, importer: string): string | undefined {
    if (isBuiltin(specifier) || /^toolwright(\/|$)/.test(specifier)) return undefined;
    const options = { ...this.options, allowJs: true, noDtsResolution: true };
    const found = this.ts.resolveModuleName(specifier, importer, options, this.ts.sys).resolvedModule;
    return found && !found.isExternalLibraryImport ? resolve(found.resolvedFileName) : undefined;
  }

  /** JavaScript with an inline source map. A syntax error throws. */
  compile(file: string, format: Format): string {
    const programs = this.programs[format];
    const known = programs.find((program) => {
      const source = program.getSourceFile(file);
      return source && !program.isSourceFileFromExternalLibrary(source);
    });
    const program = known ?? programs[programs.push(this.programOf(file, format)) - 1];
    const source = program.getSourceFile(file)!;
    throwIfAny(this.ts, program.getSyntacticDiagnostics(source));
    let code = '';
    program.emit(source, (_, text) => (code = text));
    return code;
  }

  /** Whether a TypeScript file has a top-level `await` or `import.meta`, which CommonJS cannot run. */
  needsEsModule(file: string): boolean {
    const { ts } = this;
    const visit = (node: TypeScript.Node, isTop: boolean): boolean =>
      (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) ||
      (isTop && (ts.isAwaitExpression(node) || node.kind === ts.SyntaxKind.AwaitKeyword)) ||
      Boolean(ts.forEachChild(node, (child) => visit(child, isTop && !ts.isFunctionLike(node))));
    return visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), this.options.target!), true);
  }

  private programOf(file: string, format: Format): TypeScript.Program {
    const { ts } = this;
    const { outDir, outFile, rootDir, sourceRoot, mapRoot, sourceMap, jsx, ...kept } = this.options;
    const options: TypeScript.CompilerOptions = {
      ...kept,
      ...Object.fromEntries(EMIT_SWITCHES.map((name) => [name, false])),
      module: format === 'module' ? ts.ModuleKind.ESNext : ts.ModuleKind.CommonJS,
      jsx: jsx === ts.JsxEmit.React ? jsx : ts.JsxEmit.ReactJSX,
      inlineSourceMap: true,
      noCheck: true,
      lib: ['lib.es2022.d.ts'],
      types: [],
    };
    const host = ts.createCompilerHost(options);
    // Comments change nothing in the output. TypeScript has this setting from 5.3 on.
    host.jsDocParsingMode = ts.JSDocParsingMode?.ParseNone;
    // The output's folders are left out above, for the source maps' sake, but `imports` in package.json may name them.
    const cache = ts.createModuleResolutionCache(process.cwd(), host.getCanonicalFileName, this.options);
    host.resolveModuleNameLiterals = (names, importer) =>
      names.map(({ text }) =>
        // The compiler adds this import to every file. React's types are large, and only a type check needs them.
        text.endsWith('/jsx-runtime')
          ? { resolvedModule: undefined }
          : ts.resolveModuleName(text, importer, this.options, host, cache),
      );
    return ts.createProgram([file, ...this.ambientFiles], options, host);
  }
}

/** Settings that would stop the output, add to it, or make it need a package. */
const EMIT_SWITCHES = [
  ...['noEmit', 'noEmitOnError', 'noEmitHelpers', 'importHelpers', 'emitBOM', 'allowJs', 'checkJs', 'incremental'],
  ...['composite', 'declaration', 'declarationMap', 'emitDeclarationOnly', 'rewriteRelativeImportExtensions'],
];
