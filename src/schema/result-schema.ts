import type { Serialization } from '../decorators/exposure';
import { copy } from '../json/json-value';
import { toInputSchema } from './blueprint';
import type { Blueprint } from './blueprint';
import type { InputSchema, Report } from './input-schema';
import { isUserClass, plainShape } from './shape';
import { Shapes } from './shapes';
import { declaredBlueprint, isDeclaredSchema, isThunk, jsonBlueprint } from './source-schema';
import { resultBlueprint } from './standard-schema';

/** The schema of a tool's `returns`. It describes the result as it is written, and its checked value is JSON. */
export function schemaOfResult(
  source: unknown,
  { where, serialization }: { where: string; serialization: Serialization },
  report: Report,
): InputSchema {
  let blueprint: Blueprint | undefined;
  if (isDeclaredSchema(source)) {
    blueprint = declaredBlueprint(source, { where, report, ofStandard: resultBlueprint });
  } else {
    const shapes = new Shapes(report, serialization);
    const type = isThunk(source) ? shapes.call(source, where) : source;
    const { build, ...rest } =
      isUserClass(type) && !('toJSON' in type.prototype)
        ? shapes.dtoBlueprint(type, where)
        : shapes.blueprint(shapes.ofType(type, where) ?? plainShape({}));
    blueprint = {
      ...rest,
      revive: undefined,
      build(json, findings) {
        const [built, result] = [build(json, findings), { value: copy(json) }];
        return 'value' in built ? result : built.then(() => result);
      },
    };
  }
  return toInputSchema({ ...(blueprint ?? jsonBlueprint({}, where)), takesAnyRoot: true, warnings: undefined });
}
