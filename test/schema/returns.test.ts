import { SerializeOptions } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsIBAN, IsInt, Min } from 'class-validator';
import { DefinitionError, Int, scanToolkits, Tool } from 'toolwright';
import { z } from 'zod';
import { tool } from '../support/script';
import { accepted, feedback } from './checks';

const returning = (returns) => scanToolkits([tool('get', () => 0, { returns })]).scanned[0].returns;

class User {
  @IsInt() @Min(1) id: number;
  @Expose({ name: 'full_name' }) @ApiProperty() name: string;
  @Exclude({ toPlainOnly: true }) @ApiProperty() password: string;
  @Expose({ groups: ['admin'] }) email: string;
  @Transform(({ value }) => value.getFullYear(), { toPlainOnly: true }) born: Date;
  @Type(() => User) friends: User[];
  plain = true;

  constructor(fields?: object) {
    Object.assign(this, fields);
  }
}

test.each<any>([
  [() => String, { type: 'string' }, 'a', {}],
  [Boolean, { type: 'boolean' }, false, null],
  [() => [Int], { type: 'array', items: { type: 'integer' } }, [1], ['a']],
  [{ type: ['number', 'null'] }, { type: ['number', 'null'] }, null, 'a'],
  [z.array(z.string().refine((text) => text !== 'no')), { type: 'array', items: { type: 'string' } }, ['a'], ['no']],
  [z.string().transform(Number).pipe(z.number()), { type: 'number' }, 1, 'a'],
  [z.date(), { type: 'string', format: 'date-time' }, '2025-01-31T09:30:00.000Z', 'soon'],
])('returns may describe any root (%#)', async (source, jsonSchema, good, bad) => {
  const schema = returning(source);
  expect(schema.jsonSchema).toEqual(jsonSchema);
  expect(await accepted(schema, good)).toEqual(good);
  expect(await feedback(schema, bad)).not.toBe('');
});

test('a class is described as it is written', async () => {
  const schema = returning(() => [User]);
  expect(schema.jsonSchema.$defs).toEqual({
    User: {
      type: 'object',
      properties: {
        id: { type: 'integer', minimum: 1 },
        full_name: { type: 'string' },
        born: {},
        friends: { type: 'array', items: { $ref: '#/$defs/User' } },
        plain: {},
      },
      required: ['id', 'full_name'],
    },
  });
  const user = new User({ id: 1, name: 'A', password: 'p', born: new Date(2000, 1) });
  expect(await accepted(schema, [user])).toStrictEqual([{ id: 1, full_name: 'A', born: 2000, plain: true }]);
});

test("a value is held to the class's validators", async () => {
  class Payee {
    @IsIBAN() iban: string;
  }
  expect(await feedback(returning(Payee), { iban: 'x' })).toBe('- iban: iban must be an IBAN');
});

test('the groups of @SerializeOptions are in the schema', () => {
  class Users {
    @Tool({ description: 'Find.', returns: () => User }) @SerializeOptions({ groups: ['admin'] }) find() {}
  }
  expect(scanToolkits([new Users()]).scanned[0].returns.jsonSchema.properties).toHaveProperty('email');
});

test('it is made when it is first needed, and a mistake is reported then', () => {
  const thunk = jest.fn(() => Promise);
  const schema = returning(() => thunk());
  expect(thunk).not.toHaveBeenCalled();
  expect(() => schema.jsonSchema).toThrow(DefinitionError);
});
