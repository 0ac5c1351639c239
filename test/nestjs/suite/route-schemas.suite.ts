import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  Body,
  Controller,
  DefaultValuePipe,
  Get,
  Param,
  ParseArrayPipe,
  ParseBoolPipe,
  ParseEnumPipe,
  ParseIntPipe,
  ParseUUIDPipe,
  Patch,
  Post,
  Put,
  Query,
  Req,
  Sse,
  UploadedFile,
  ValidationPipe,
} from '@nestjs/common';
import { ApiBody, ApiOperation, ApiParam, ApiQuery } from '@nestjs/swagger';
import { Transform, Type } from 'class-transformer';
import {
  IsArray,
  IsBoolean,
  IsEmail,
  IsInt,
  IsOptional,
  IsString,
  Validate,
  ValidateNested,
  ValidatorConstraint,
} from 'class-validator';
import { Arg, Tool } from 'toolwright';
import { z } from 'zod';
import { major, platform, start } from './application';

const described = { description: 'A tool.' };
const setUp = (app) => app.useGlobalPipes(new ValidationPipe({ transform: true, whitelist: true }));

describe('the schema of a route', () => {
  test('is flat, and comes from parameters, pipes and Swagger', async () => {
    class Note {
      @IsString() text: string;
    }
    class Team {}
    const byId = { transform: (id) => `team ${id}` };
    @Controller('shops/:shop/teams/:team')
    class Notes {
      @Tool()
      @ApiOperation({ summary: 'Add a note.', description: 'It is public.' })
      @ApiParam({ name: 'id', description: 'The order' })
      @ApiQuery({ name: 'lang', enum: ['en', 'fr'], required: false })
      @Post(':id')
      add(
        @Param('team', byId) team: Team,
        @Param('id', ParseIntPipe) id: number,
        @Query('key', new ParseUUIDPipe({ optional: true })) key: string,
        @Query('limit', new DefaultValuePipe(10), ParseIntPipe) limit: number,
        @Query('loud', ParseBoolPipe) loud: boolean,
        @Query('mood', new ParseEnumPipe({ Good: 'good', Bad: 'bad' })) mood: string,
        @Query('ids', new ParseArrayPipe({ items: Number, optional: true })) ids: number[],
        @Body() note: Note,
      ) {
        return { team, id, limit, loud, mood, ids, note };
      }
    }
    const { agent, call } = await start({ controllers: [Notes] });
    assert.deepEqual(agent.tools.definitions(), [
      {
        name: 'add',
        description: 'Add a note.\nIt is public.',
        parameters: {
          type: 'object',
          properties: {
            shop: { type: 'string' },
            team: { type: 'string' },
            id: { type: 'integer', description: 'The order' },
            key: { type: 'string', format: 'uuid' },
            limit: { type: 'integer', default: 10 },
            loud: { type: 'boolean' },
            mood: { type: 'string', enum: ['good', 'bad'] },
            ids: { type: 'array', items: { type: 'number' } },
            lang: { type: 'string', enum: ['en', 'fr'] },
            text: { type: 'string' },
          },
          required: ['shop', 'team', 'id', 'loud', 'mood', 'text'],
          additionalProperties: false,
        },
      },
    ]);
    const args = { shop: 's', team: 't', id: '7', loud: false, mood: 'bad', ids: [3], text: 'Hi' };
    assert.deepEqual(await call('add', args), [
      'success',
      { team: 'team t', id: 7, limit: 10, loud: false, mood: 'bad', ids: [3], note: { text: 'Hi' } },
    ]);
    assert.match((await call('add', { ...args, role: 'admin' }))[1], /role/);
  });

  test('nests a body that shares a key, is a list or is free-form, and follows one that contains itself', async () => {
    class Item {
      @IsInt() id: number;
      @IsOptional() @ValidateNested({ each: true }) @Type(() => Item) parts?: Item[];
    }
    @Controller()
    class Items {
      @Tool(described)
      @Put('items/:id')
      replace(@Param('id') id: string, @Body() item: Item) {
        return [id, item];
      }

      @Tool(described)
      @Post('items')
      create(@Body() item: Item) {
        return item;
      }

      @Tool(described)
      @Post('many')
      many(@Body(new ParseArrayPipe({ items: Item })) items: Item[]) {
        return items;
      }

      @Tool(described)
      @Post('any')
      any(@Body() body: Record<string, unknown>) {
        return body;
      }
    }
    const { call } = await start({ controllers: [Items], setUp });
    const tree = { id: 2, parts: [{ id: 3 }] };
    assert.deepEqual(await call('replace', { id: '1', body: tree }), ['success', ['1', tree]]);
    assert.deepEqual(await call('create', tree), ['success', tree]);
    assert.match((await call('create', { id: 2, parts: [{}] }))[1], /parts\[0\]\.id/);
    assert.deepEqual(await call('many', { body: [tree] }), ['success', [tree]]);
    assert.deepEqual(await call('any', { body: { a: [1] } }), ['success', { a: [1] }]);
  });

  test('comes from @ApiBody where the parameters do not tell', async () => {
    class Login {
      @IsString() name: string;
    }
    @Controller()
    class Forms {
      @Tool(described)
      @ApiBody({ type: Login })
      @Post('login')
      login(@Req() request) {
        return request.body;
      }

      @Tool(described)
      @ApiBody({ schema: { type: 'object', properties: { size: { type: 'integer' } }, required: ['size'] } })
      @Post('written')
      written(@Body() body) {
        return body;
      }

      @Tool(described)
      @ApiBody({ schema: { type: 'object', properties: { pet: { $ref: '#/components/schemas/Pet' } } } })
      @Post('referred')
      referred(@Body() body) {
        return body;
      }
    }
    const { call, schemaOf } = await start({ controllers: [Forms] });
    assert.deepEqual(await call('login', { name: 'a' }), ['success', { name: 'a' }]);
    assert.deepEqual(await call('written', { size: '2' }), ['success', { size: 2 }]);
    assert.deepEqual(schemaOf('referred').properties, { body: { type: 'object' } });
  });

  test('comes from a Standard Schema', async () => {
    const Part = z.object({
      name: z.string().min(2),
      get parts() {
        return z.array(Part).optional();
      },
    });
    const pipe = { schema: Part, transform: (value) => Part.parse(value) };
    @Controller()
    class Parts {
      @Tool(described)
      @Post('parts')
      create(@Body(major >= 12 ? { schema: Part } : pipe) part) {
        return part;
      }
    }
    const { call, schemaOf } = await start({ controllers: [Parts] });
    assert.deepEqual(schemaOf('create').properties.name, { type: 'string', minLength: 2 });
    const part = { name: 'ab', parts: [{ name: 'cd' }] };
    assert.deepEqual(await call('create', part), ['success', part]);
    assert.match((await call('create', { name: 'ab', parts: [{}] }))[1], /parts\[0\]\.name/);
  });

  test('names each route that cannot be a tool, at start-up', async () => {
    @Controller()
    class Odd {
      @Tool(described) @Sse('events') events() {}
      @Tool(described) @Post('upload') upload(@UploadedFile() _file) {}
      @Tool(described) @Get('files/*') files() {}
      @Tool(described) @Get('arg') arg(@Arg('id') _id: string) {}
      @Tool({ ...described, external: true }) @Post('outside') outside() {}
      @Tool() @Get('mute') mute() {}
    }
    const { mistakes } = await start({ controllers: [Odd] }).catch((error) => error);
    assert.deepEqual(
      mistakes.map((mistake) => mistake.split(/[.,] /)[0]),
      [
        'Odd.events: an event stream cannot be a tool',
        'Odd.upload: a model cannot upload a file or raw bytes',
        'Odd.files: a route with a wildcard cannot be a tool',
        "Odd.arg: Nest fills a route's parameters",
        'Odd.outside: an external tool sends no request',
        'Odd.mute: the description is missing',
      ],
    );
  });
});

describe('the arguments of a route', () => {
  test("go as the model gave them, so that the application's transforms and validators run once", async () => {
    let validated = 0;
    @ValidatorConstraint()
    class Counts {
      validate = () => ++validated > 0;
    }
    class Change {
      @IsOptional() @Transform(({ value }) => value * 100) @IsInt() @Validate(Counts) price?: number;
      @IsOptional() @IsEmail() email?: string;
      @IsOptional() @Transform(({ value }) => JSON.parse(value)) @IsInt({ each: true }) sizes?: number[];
      @IsOptional() @IsString() name?: string;
      @IsOptional() @IsString() note?: string | null;
      @IsOptional() @IsString() colour: string = 'red';
    }
    @Controller()
    class Goods {
      @Tool({ ...described, approval: true })
      @Patch('goods')
      change(@Body() change: Change, @Req() request) {
        return { price: change.price, sent: request.body };
      }
    }
    const { call } = await start({ controllers: [Goods], setUp });
    const change = (args) => call('change', args, undefined, { approve: () => true });
    assert.deepEqual(await change({ price: 2, note: null }), [
      'success',
      { price: 200, sent: { price: 2, note: null } },
    ]);
    assert.equal(validated, 1);
    assert.deepEqual(await change({ sizes: [1, 2] }), ['success', { sent: { sizes: '[1,2]' } }]);
    assert.match((await change({ name: null }))[1], /^\{"sent":\{\}\}\s+.*name/);
    assert.deepEqual(await change({ email: 'nobody' }), [
      'error',
      { message: ['email must be an email'], error: 'Bad Request', statusCode: 400 },
    ]);
  });

  test('are written into the query as its transforms expect them', async () => {
    class Range {
      @IsInt() @Type(() => Number) from: number;
    }
    class Search {
      @IsOptional() @IsArray() @IsString({ each: true }) plain?: string[];
      @IsOptional() @Transform(({ value }) => value.split(',')) @IsString({ each: true }) commas?: string[];
      @IsOptional() @Transform(({ value }) => [value].flat()) @IsString({ each: true }) either?: string[];
      @IsOptional() @Transform(({ value }) => JSON.parse(value)) @IsInt({ each: true }) json?: number[];
      @IsOptional() @Transform(({ value }) => value === '1') @IsBoolean() digit?: boolean;
      @IsOptional() @Transform(({ value }) => value === 'true') @IsBoolean() word?: boolean;
      @IsOptional() @ValidateNested() @Type(() => Range) nested?: Range;
      @IsOptional() @Transform(({ value }) => JSON.parse(value)) @Type(() => Range) packed?: Range;
      @IsOptional() @IsString() text?: string;
    }
    @Controller()
    class Finder {
      @Tool(described)
      @Get('find')
      find(@Query() search: Search) {
        return search;
      }
    }
    const { agent, call } = await start({ controllers: [Finder], setUp });
    const lists = { plain: ['a', 'b'], commas: ['a', 'b'], either: ['a,b'], json: [1] };
    const args = { ...lists, digit: true, word: true, packed: { from: 1 }, text: 'a&b=c +é' };
    assert.deepEqual(await call('find', args), ['success', args]);
    const single = { plain: ['a,b'], commas: ['a'], either: ['a'] };
    assert.deepEqual(await call('find', single), ['success', single]);
    assert.match((await call('find', { plain: [] }))[1], /plain: cannot be an empty list/);
    assert.equal(agent.tools.get('find').traits.idempotent, true);

    const nested = { nested: { from: 1 }, plain: ['a'] };
    const [status, body] = await call('find', nested);
    // Only Express 4 reads brackets by default. A filter must not be lost in silence on the others.
    if (platform === 'express' && major === 10) assert.deepEqual([status, body], ['success', nested]);
    else assert.equal(body.message, 'The application cannot read the nested query value "nested".');
  });
});
