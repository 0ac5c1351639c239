import * as nest from '@nestjs/common';
import { Int } from '../../index';
import type { JsonSchema, ValueOptions } from '../../index';
import { propertiesOf } from '../../schema/dto/properties';
import { isUserClass } from '../../schema/shape';
import type { Standard } from '../../schema/standard-schema';
import type { NestParameter } from '../nest-parameters';

/** What `@ApiParam`, `@ApiQuery` or `@ApiBody` recorded. */
export interface Documented {
  in: string;
  name?: string;
  description?: string;
  required?: boolean;
  type?: unknown;
  isArray?: boolean;
  schema?: JsonSchema & { type?: string; enum?: string[]; items?: Documented['schema'] };
}

/** What is known of one value of a request. */
interface Hints extends Pick<ValueOptions, 'description' | 'enum' | 'format'> {
  /** Of a list, that of its items. Absent when any JSON will do. */
  type?: unknown;
  isList: boolean;
  required: boolean;
  fallback?: unknown;
}

/** The fields of Nest's own pipes. A pipe that was given as a class has none. */
interface Pipe {
  options?: { optional?: boolean; items?: unknown };
  enumType?: Record<string, string>;
  defaultValue?: unknown;
  schema?: unknown;
}

const PARSERS = {
  ParseIntPipe: Int,
  ParseFloatPipe: Number,
  ParseBoolPipe: Boolean,
  ParseDatePipe: Date,
  ParseUUIDPipe: String,
  ParseEnumPipe: undefined,
  ParseArrayPipe: undefined,
};

const SWAGGER_TYPES: Record<string, unknown> = { string: String, number: Number, integer: Int, boolean: Boolean };

/** Nest 12's `{ schema }`, a pipe that holds a schema, or a class that stands for one, as nestjs-zod makes them. */
export function standardOf({ schema, pipes }: NestParameter, reflected: unknown): Standard | undefined {
  const candidates = [schema, ...[...pipes, reflected].map((holder) => Object(holder).schema)];
  return candidates.map((candidate) => Object(candidate)['~standard']).find(Boolean);
}

/** Pipes say what is enforced, so they come first, then the parameter's type, and then Swagger. */
export function hintsOf(parameter: NestParameter, reflected: unknown, documented?: Documented): Hints {
  const pipe = (name: string): Pipe | undefined => parameter.pipes.find((each) => isPipe(each, name));
  const parsers = Object.entries(PARSERS).filter(([name]) => pipe(name));
  const { schema } = documented ?? {};
  const item = schema?.items ?? schema;
  const values = pipe('ParseEnumPipe')?.enumType ?? item?.enum;
  const isText = parameter.kind !== 'body' && (parameter.data || documented?.name);
  const described = SWAGGER_TYPES[String(item?.type ?? documented?.type)] ?? documented?.type;

  const known = [
    ...parsers.map(([, type]) => type),
    pipe('ParseArrayPipe')?.options?.items,
    values && (Object.values(values).some((value) => typeof value === 'number') ? Number : String),
    // Behind a pipe of the application's own, the parameter may be the entity that the value only names.
    isText && isUserClass(reflected) && (parameter.kind === 'path' || parameter.pipes.length > 0 || isBare(reflected))
      ? String
      : reflected,
    // `String` is what `@ApiBody` records when it is given no type.
    isBare(described) || (described === String && !isText && !documented?.isArray) ? undefined : described,
  ].find((type) => typeof type === 'symbol' || (typeof type === 'function' && type !== Object && type !== Array));
  const isList = Boolean(pipe('ParseArrayPipe') || reflected === Array || documented?.isArray || schema?.items);
  const fallback = pipe('DefaultValuePipe')?.defaultValue;
  const isEnforced = parsers.some(([name]) => !pipe(name)!.options?.optional);
  return {
    type: known ?? (isText ? String : parameter.data || isList ? undefined : Object),
    isList,
    // Reflection cannot tell `limit?: number` from `limit: number`.
    required: !pipe('DefaultValuePipe') && (isEnforced || documented?.required === true),
    fallback: ['string', 'number', 'boolean'].includes(typeof fallback) ? fallback : undefined,
    description: documented?.description,
    enum: values,
    format: pipe('ParseUUIDPipe') && 'uuid',
  };
}

/** A class that is no DTO, such as `ObjectId`. */
function isBare(type: unknown): boolean {
  return isUserClass(type) && !propertiesOf(type).some(({ isFillable }) => isFillable);
}

/** By name, since older versions lack some. */
function isPipe(pipe: object, name: string): boolean {
  const type = Reflect.get(nest, name);
  return Boolean(type) && (pipe === type || (typeof pipe === 'function' ? pipe.prototype : pipe) instanceof type);
}
