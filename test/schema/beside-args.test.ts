import { IsOptional, IsString } from 'class-validator';
import { Arg, Args, Field, scanToolkits, Tool } from 'toolwright';
import { z } from 'zod';

function update(schema, options = {}) {
  class Rows {
    @Tool({ description: 'Update a row.', ...options })
    update(@Arg('id', { minimum: 1 }) id: number, @Args(schema) patch, @Arg('why', { default: 'none' }) why: string) {
      return [id, patch, why];
    }
  }
  return scanToolkits([new Rows()]).get('update');
}

class Patch {
  @IsString() title: string;
  @IsOptional() @Field({ type: () => [Patch] }) parts?: Patch[];
}

test('@Arg beside @Args gives one flat schema, and each parameter its own value', async () => {
  const authorize = jest.fn(() => true);
  const tool = update(Patch, { authorize });
  expect(tool.parameters).toMatchObject({ required: ['id', 'title'], additionalProperties: false });
  expect(await tool.invoke({ id: '7', title: 'a' })).toStrictEqual([
    7,
    Object.assign(new Patch(), { title: 'a' }),
    'none',
  ]);
  expect(authorize).toHaveBeenCalledWith({ id: 7, title: 'a', why: 'none' }, expect.anything());
  await expect(tool.invoke({ id: 0, titel: 'a' })).rejects.toThrow(
    /title: is required[^]*id: .*at least 1[^]*only id, why/,
  );
});

test('a DTO that contains itself does not ask for the arguments again', async () => {
  const parts = [{ title: 'b', parts: [{ title: 'c' }] }];
  expect(await update(Patch).invoke({ id: 1, title: 'a', parts })).toEqual([1, { title: 'a', parts }, 'none']);
  await expect(update(Patch).invoke({ id: 1, title: 'a', parts: [{ id: 2, title: 'b' }] })).rejects.toThrow(
    'parts[0].id',
  );
});

test('every branch of a union takes the arguments, whose own rules still hold', async () => {
  const forms = [z.strictObject({ kind: z.literal('a') }), z.object({ kind: z.literal('b') })] as const;
  const tool = update(z.discriminatedUnion('kind', forms).refine(async () => true));
  expect(await tool.invoke({ id: 1, kind: 'a' })).toEqual([1, { kind: 'a' }, 'none']);
  await expect(tool.invoke({ id: 0, kind: 'b' })).rejects.toThrow('at least 1');
});

test('a key that both have is a definition mistake', () => {
  expect(() => update(z.object({ id: z.string() }))).toThrow(
    'Rows.update, parameter 1 ("id"): the schema of @Args has a key of the same name. Rename the argument.',
  );
});
