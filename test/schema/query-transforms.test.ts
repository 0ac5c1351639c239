import { plainToClass, Transform, Type } from 'class-transformer';
import { IsBoolean, IsInt, IsString, ValidateNested } from 'class-validator';
import { scanToolkits } from 'toolwright';
import { tool } from '../support/script';

const echo = (schema) => scanToolkits([tool('echo', (args) => args, { schema })]).get('echo');

test.each([true, false])(
  'a transform written for query strings keeps %s, and another kind still applies',
  async (flag) => {
    class Query {
      @IsBoolean() @Transform(({ value }) => value === 'true') word: boolean;
      @IsBoolean() @Transform(({ obj, key }) => obj[key] === '1') digit: boolean;
      @IsBoolean() @Transform(({ value }) => value.toLowerCase() === 'true') lowered: boolean;
      @IsBoolean() @Transform(({ value }) => !value) inverted: boolean;
    }
    const sent = { word: flag, digit: flag, lowered: flag, inverted: flag };
    expect(await echo(Query).invoke(sent)).toEqual({ ...sent, inverted: !flag });
  },
);

test('a transform that splits text takes a list, unless that would change its items', async () => {
  class Query {
    @IsString({ each: true }) @Transform(({ value }) => value.split(',')) tags: string[];
    @IsInt({ each: true }) @Transform(({ value }) => value.split(',').map(Number)) ids: number[];
  }
  expect(await echo(Query).invoke({ tags: [], ids: [1, 2] })).toEqual({ tags: [], ids: [1, 2] });
  await expect(echo(Query).invoke({ tags: ['a,b'], ids: [1] })).rejects.toThrow('tags: could not be read');
});

test('a transform that parses JSON text gets the value as such text, even if it catches its own errors', async () => {
  class Sort {
    @IsString() by: string;
  }
  const orNothing = ({ value }) => {
    try {
      return JSON.parse(value);
    } catch {
      return [];
    }
  };
  class Query {
    @Transform(({ value }) => plainToClass(Sort, JSON.parse(value))) @ValidateNested() @Type(() => Sort) one: Sort;
    @Transform(orNothing) @IsString({ each: true }) tags: string[];
    @Transform(({ value }) => JSON.parse(value)) @IsInt({ each: true }) ids: number[];
    @Transform(({ value }) => [value].flat().filter(Boolean)) @IsString({ each: true }) words: string[];
  }
  const sent = { one: { by: 'name' }, tags: ['a,b'], ids: [1], words: [''] };
  expect(await echo(Query).invoke(sent)).toEqual({ ...sent, words: [] });
  expect(await echo(Query).invoke({ ...sent, one: '{"by":"name"}' })).toEqual({ ...sent, words: [] });
});
