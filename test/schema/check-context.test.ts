import 'reflect-metadata';
import { Type } from 'class-transformer';
import { Allow, IsInt, IsOptional, IsString, ValidateBy, ValidateNested } from 'class-validator';
import { UsageError } from '../../src/errors';
import { checkContext } from '../../src/schema';

const isKnown = ValidateBy(
  { name: 'isKnown', validator: { validate: async (id) => id !== 'stranger' } },
  { message: '$value is unknown' },
);

class User {
  @IsString() @isKnown id: string;
}

class Context {
  @ValidateNested() user: User;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => User) team?: User[];
  @IsInt() limit: number = 10;
  @Allow() database: unknown;
}

test('a context becomes an instance with its defaults, and services are kept untouched', async () => {
  const database = Proxy.revocable({}, {});
  database.revoke();
  const extra = new Map();
  const given = Object.freeze({
    user: { id: 'u1' },
    team: [{ id: 'u2' }],
    limit: undefined,
    database: database.proxy,
    extra,
  });
  const context: any = await checkContext(Context, given);
  expect([context, context.user, context.team[0]].map((part) => part.constructor)).toEqual([Context, User, User]);
  expect(context.limit).toBe(10);
  expect(context.database === database.proxy).toBe(true);
  expect(context.extra).toBe(extra);
});

test('an instance is validated and kept as it is', async () => {
  const context = Object.assign(new Context(), { user: { id: 'u1' } });
  expect(await checkContext(Context, context)).toBe(context);
  await expect(checkContext(Context, Object.assign(context, { user: { id: 5 } }))).rejects.toThrow('user.id');
});

test('every wrong path is listed, unrepaired and without its value', async () => {
  const error = await checkContext(Context, { user: { id: 'stranger' }, team: [{ id: 77 }, []], limit: '55' }).catch(
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message.split('\n').sort()).toEqual([
    '- limit: limit must be an integer number',
    '- team[0].id: id must be a string',
    '- team[1]: must be an object',
    '- user.id: fails the check isKnown',
    'The context does not fit Context:',
  ]);
});

test.each([undefined, {}, { user: [] }, 'text'])('%p is refused', async (context) => {
  await expect(checkContext(Context, context)).rejects.toThrow(UsageError);
});
