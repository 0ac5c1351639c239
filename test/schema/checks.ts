import { describeProblems, schemaOfArgs, schemaOfSource } from '../../src/schema';

const fail = (mistake) => {
  throw new Error(mistake);
};

const declare = (options) =>
  Object.entries<any>(options).map(([name, { reflected, ...rest }]) => ({
    name,
    options: rest,
    reflected,
    where: name,
  }));

export const ofArgs = (options, report: any = fail) => schemaOfArgs(declare(options), report);

export const ofSource = (source, hidden?, report: any = fail) =>
  schemaOfSource(source, { where: 'T.m', hidden }, report);

/** A JSON Schema tool with the one required argument `x`. */
export const ofValue = (x, rest = {}) => ofSource({ type: 'object', properties: { x }, required: ['x'], ...rest });

export function mistakesOf(build) {
  const mistakes: string[] = [];
  build((mistake) => mistakes.push(mistake));
  return mistakes;
}

export function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

export async function accepted(schema, input, options?) {
  const checked = await schema.check(deepFreeze(input), options);
  if (!checked.ok) throw new Error(describeProblems(checked.problems));
  return checked.value;
}

export async function feedback(schema, input, options?) {
  const checked = await schema.check(deepFreeze(input), options);
  if (checked.ok) throw new Error(`Accepted as ${JSON.stringify(checked.value)}`);
  return describeProblems(checked.problems);
}

/** A DTO with the one property `x`, decorated as under a compiler that emits no metadata. */
export function dtoWith(...decorators) {
  class Dto {}
  for (const decorate of decorators.toReversed()) decorate(Dto.prototype, 'x');
  return Dto;
}
