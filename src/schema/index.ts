import type * as Context from './dto/check-context';
import type * as Result from './result-schema';
import type * as Source from './source-schema';

export { schemaOfArgs } from './args-schema';
export type { ArgDeclaration } from './args-schema';
export type { Checked, CheckOptions, InputSchema, Report } from './input-schema';
export { WHOLE } from './input-schema';
export { describeProblems } from './problems';

// These load their files on first use, so that a program with only `@Arg`s starts sooner.
export const schemaOfSource: typeof Source.schemaOfSource = (...args) =>
  require('./source-schema').schemaOfSource(...args);
export const schemaOfResult: typeof Result.schemaOfResult = (...args) =>
  require('./result-schema').schemaOfResult(...args);
export const checkContext: typeof Context.checkContext = (...args) =>
  require('./dto/check-context').checkContext(...args);
