export { schemaOfArgs } from './args-schema';
export type { ArgDeclaration } from './args-schema';
export { checkContext } from './dto/check-context';
export type { Checked, CheckOptions, InputSchema, Report } from './input-schema';
export { describeProblems } from './problems';
export { schemaOfSource } from './source-schema';
