import type { ValueOptions } from '../decorators/value-options';
import { setOwn } from '../json/plain-json';
import { toInputSchema } from './blueprint';
import type { Blueprint } from './blueprint';
import type { InputSchema, Report } from './input-schema';
import type { JsonObject } from '../json/json-value';
import { objectSchema, reviveMember } from './shape';
import type { Member, Shape } from './shape';
import { Shapes } from './shapes';

/** One `@Arg` of a method. */
export interface ArgDeclaration {
  name: string;
  options: ValueOptions;
  /** Its entry in `design:paramtypes`, if the compiler wrote one. */
  reflected: unknown;
  /** Such as `Courses.book, parameter 2 ("tags")`. */
  where: string;
}

/** The schema of a method's `@Arg`s. The checked value holds them by name. */
export function schemaOfArgs(args: ArgDeclaration[], report: Report): InputSchema<Record<string, unknown>> {
  return toInputSchema(argsBlueprint(args, report));
}

export function argsBlueprint(args: ArgDeclaration[], report: Report): Blueprint<JsonObject> {
  const shapes = new Shapes(report);
  const members = args.map(({ name, ...declaration }) => shapes.member(name, { ...declaration, decorator: '@Arg' }));
  return shapes.blueprint<JsonObject>(objectShape(members));
}

/** Made apart, so that the tool does not keep the `Shapes` that it was scanned with. */
function objectShape(members: Member[]): Shape {
  return {
    schema: objectSchema(members),
    revive(json, parent, findings) {
      const values: JsonObject = {};
      for (const member of members) {
        const value = reviveMember(member, json as JsonObject, parent, findings);
        // An absent argument named toString must not be read from the prototype.
        if (value !== undefined || member.key in values) setOwn(values, member.key, value);
      }
      return values;
    },
  };
}
