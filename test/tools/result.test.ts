import { SerializeOptions } from '@nestjs/common';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsString } from 'class-validator';
import { NEVER, of, Subject, throwError } from 'rxjs';
import { Command, createAgent, scanToolkits, ToolException, toolResult } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { awaitResult } from '../../src/tools/results/await-result';
import { toJsonValue } from '../../src/tools/results/to-json-value';
import { writeResult } from '../../src/tools/results/write-result';
import { calls, tool } from '../support/script';

const contentOf = async (value) => (await scanToolkits([tool('report', () => value)]).call({ name: 'report' })).content;
const jsonOf = async (value) => JSON.parse(await contentOf(value));

class User {
  name = 'A';
  @Exclude() password = 'hunter2';
}

test.each([
  ['a "text"', 'a "text"'],
  ['', ''],
  [undefined, 'Done.'],
  [null, 'null'],
  [0, '0'],
  [false, 'false'],
  [[undefined, NaN], '[null,"NaN"]'],
  [{ id: 2n ** 64n, at: new Date(0) }, '{"id":"18446744073709551616","at":"1970-01-01T00:00:00.000Z"}'],
  [new Map([['a', new Set([1])]]), '{"a":[1]}'],
  [new Map([[{ x: 1 }, 2]]), '[[{"x":1},2]]'],
  [{ error: new RangeError('Too far.') }, '{"error":{"name":"RangeError","message":"Too far."}}'],
  [JSON.parse('{"__proto__":1,"constructor":2}'), '{"__proto__":1,"constructor":2}'],
])('the result %p reaches the model as %s', async (value, content) => {
  expect(await contentOf(value)).toBe(content);
});

test('@Exclude holds at any depth, in subclasses, beside toJSON and under @Type', async () => {
  class Admin extends User {}
  class Spread extends User {
    token = 'hidden by toJSON';
    toJSON() {
      return { ...this, token: undefined, friend: new User() };
    }
  }
  class Team {
    @Type(() => User) members = [{ name: 'B', password: 'hunter2' }];
  }
  expect(await jsonOf({ map: new Map([['k', [new Admin()]]]), spread: new Spread(), team: new Team() })).toEqual({
    map: { k: [{ name: 'A' }] },
    spread: { name: 'A', friend: { name: 'A' } },
    team: { members: [{ name: 'B' }] },
  });
});

test('a class that excludes all shows what it exposes, as class-transformer would', async () => {
  @Exclude()
  class Card {
    cvv = 123;
    @Expose({ groups: ['admin'] }) owner = 'A';
    @Expose() @Transform(({ value }) => `…${value.slice(-4)}`) number = '4111111111111111';
    @Expose({ name: 'is_valid' }) get isValid() {
      return true;
    }
  }
  class Proxied extends Card {}
  expect(await jsonOf([new Card(), new Proxied()])).toEqual(Array(2).fill({ number: '…1111', is_valid: true }));
});

test('a DTO that is handed back is not transformed a second time', async () => {
  class Note {
    @IsString() @Transform(({ value }) => `#${value}`) tag: string;
  }
  const tools = scanToolkits([tool('save', (note) => ({ saved: note }), { schema: Note })]);
  expect((await tools.call({ name: 'save', args: { tag: 'a' } })).content).toBe('{"saved":{"tag":"#a"}}');
});

test('functions are left out and never called', async () => {
  const remove = jest.fn();
  class Row {
    id = 1;
    @Expose() remove = remove;
  }
  expect(await jsonOf({ row: new Row(), remove })).toEqual({ row: { id: 1 } });
  expect(remove).not.toHaveBeenCalled();
});

test('an artifact reaches the application and not the model, and content may hold images', async () => {
  const artifact = { rows: [1] };
  const content = [
    { type: 'text', text: 'A chart.' },
    { type: 'image', url: 'data:image/png;base64,AAAA' },
  ];
  const model = scriptedModel([calls('chart'), 'ok']);
  const { messages } = await createAgent({
    model,
    toolkits: [tool('chart', () => toolResult({ content, artifact }))],
  }).invoke('Go');
  expect(messages[2].artifact).toBe(artifact);
  expect(model.requests[1].messages[2]).toEqual({
    role: 'tool',
    toolCallId: 'call_1',
    name: 'chart',
    content,
    status: 'success',
  });
  expect(await contentOf(toolResult({ content: [{ id: 1 }] }))).toBe('[{"id":1}]');
});

test('a nested toolResult shows its content alone', async () => {
  expect(await jsonOf([toolResult({ content: 'seen', artifact: 'private' })])).toEqual(['seen']);
});

test('a class that excludes all keeps the keys that its toJSON makes up', async () => {
  @Exclude()
  class Row {
    secret = 1;
    toJSON() {
      return { ...this, label: 'a' };
    }
  }
  expect(await jsonOf([new Row(), new URLSearchParams('a=1')])).toEqual([{ label: 'a' }, [['a', '1']]]);
});

describe('back-references', () => {
  test('become markers that say where the object is, and a shared value is written twice', () => {
    const city = { name: 'Oslo' };
    const order: any = { id: 17, from: city, to: city };
    order.lines = [{ item: 'bolt', order }];
    expect(writeResult({ order })).toEqual({
      order: { id: 17, from: city, to: city, lines: [{ item: 'bolt', order: '[Circular: see $.order]' }] },
    });
  });

  test('leave each of many entities that all know each other written once, at the top', () => {
    const people: any[] = Array.from({ length: 60 }, (_, id) => ({ id }));
    for (const person of people) person.friends = people.filter((other) => other !== person);
    const written: any = JSON.parse(JSON.stringify(writeResult(people)));
    expect(written.map(({ id }) => id)).toEqual(people.map(({ id }) => id));
    expect(written[0].friends).toEqual(people.slice(1).map(({ id }) => `[Circular: see $[${id}]]`));
  });

  test('are found in a chain that is longer than the stack is deep', () => {
    const links: any[] = Array.from({ length: 20_000 }, () => ({}));
    links.forEach((link, index) => (link.previous = links.at(index - 1)));
    expect(writeResult(links)[1]).toEqual({ previous: '[Circular: see $[0]]' });
  });

  test('are found through a promise and through toJSON', async () => {
    const team = { lead: undefined, toJSON: () => ({ lead: team.lead }) };
    team.lead = Promise.resolve({ team });
    expect(await writeResult(team)).toEqual({ lead: { team: '[Circular: see $]' } });
  });
});

test('bytes are a short text or a note, and an artifact keeps them', () => {
  const id = Buffer.from('a1b2', 'hex');
  const photo = new Uint8Array(20_000);
  expect(writeResult({ id, photo, raw: photo.buffer, vector: new Float32Array([0.5]) })).toEqual({
    id: '0xa1b2',
    photo: '[20000 bytes, not shown]',
    raw: '[20000 bytes, not shown]',
    vector: [0.5],
  });
  expect(toJsonValue(id)).toEqual(id.toJSON());
});

test('promises, Observables and async transforms within a result are awaited, and keep their places', async () => {
  class Photo {
    @Transform(async ({ value }) => `${value}?signed`, { toPlainOnly: true }) path = 'p.png';
  }
  const result = { user: Promise.resolve(new User()), none: Promise.resolve(), photos: of([new Photo()]), last: 1 };
  expect(JSON.stringify(await writeResult(result))).toBe(
    '{"user":{"name":"A"},"photos":[{"path":"p.png?signed"}],"last":1}',
  );
});

test("a method's value is a promise's, or an Observable's last", async () => {
  const plain = { id: 1 };
  expect(awaitResult(plain)).toBe(plain);
  expect(await awaitResult(Promise.resolve(of(1, 2)))).toBe(2);
  expect(await awaitResult(of())).toBeUndefined();
  await expect(awaitResult(throwError(() => new Error('Down.')))).rejects.toThrow('Down.');
  const stop = new AbortController();
  const waiting = awaitResult(NEVER, stop);
  stop.abort(new Error('Given up.'));
  await expect(waiting).rejects.toThrow('Given up.');
});

test("a part that cannot be written is a note without the error's text, and the rest is kept", async () => {
  const fail = () => {
    throw new Error('postgres://secret');
  };
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const parts = [{ toJSON: fail }, Promise.resolve().then(fail), (async function* () {})(), new Subject()];
  expect(await writeResult({ id: 1, parts })).toEqual({
    id: 1,
    parts: Array(4).fill('[This value could not be read]'),
  });
  expect(warn).toHaveBeenCalledTimes(1);
  warn.mockRestore();
  expect(() => toJsonValue({ rows: Promise.resolve([]) })).toThrow('Await it first');
});

class Endless {
  @Expose() get next() {
    return new Endless();
  }
}

test.each([
  [[new Command({ update: { secret: 1 } })], 'one Command by itself'],
  [new Response('text'), 'a Response'],
  [(async function* () {})(), 'Collect it'],
  [new Endless(), 'without end'],
])('a result that has no meaning as JSON is an error, not an empty object (%#)', (value, advice) => {
  expect(() => writeResult(value)).toThrow(advice);
});

describe('@SerializeOptions', () => {
  class Account extends User {
    _rev = 3;
    @Expose({ groups: ['admin'] }) email = 'a@example.com';
    @Expose({ since: 2 }) @Transform(({ value }) => value.toUpperCase(), { groups: ['loud'] }) plan = 'pro';
  }
  class Summary {
    name: string;
    @Expose() get title() {
      return `Dr ${this.name}`;
    }
  }

  test.each<any>([
    [{}, { name: 'A', _rev: 3, plan: 'pro' }],
    [{ groups: ['admin', 'loud'] }, { name: 'A', _rev: 3, email: 'a@example.com', plan: 'PRO' }],
    [{ version: 1, excludePrefixes: ['_'] }, { name: 'A' }],
    [{ strategy: 'excludeAll' }, { plan: 'pro' }],
    [{ type: Summary, excludeExtraneousValues: true }, { title: 'Dr A' }],
  ])('%j on a method holds, in place of those of its class', (options, expected) => {
    @SerializeOptions({ groups: ['admin'] })
    class Accounts {
      @SerializeOptions(options) find() {}
      list() {}
    }
    const instance = new Accounts();
    expect(writeResult([new Account()], { instance, method: 'find' })).toEqual([expected]);
    expect(writeResult(new Account(), { instance, method: 'list' })).toHaveProperty('email');
  });
});

test("an entity in the place of a @Type is held to both classes' rules", () => {
  class Author {
    @Exclude() name: string;
  }
  class Post {
    @Type(() => Author) author = Object.assign(new User(), { id: 1 });
  }
  expect(writeResult(new Post())).toEqual({ author: { id: 1 } });
});

describe('in a plain object', () => {
  beforeEach(() => jest.spyOn(process, 'emitWarning').mockImplementation(() => {}));
  afterEach(() => jest.restoreAllMocks());

  test('@Exclude holds for what a hidden toJSON gives', async () => {
    const wrapper = Object.defineProperty({}, 'toJSON', { value: () => new User() });
    const list = Object.assign([], { toJSON: () => [new User()] });
    expect([await jsonOf({ wrapper }), await jsonOf(list)]).toEqual([{ wrapper: { name: 'A' } }, [{ name: 'A' }]]);
  });

  test('a thenable is awaited', async () => {
    expect(await jsonOf({ rows: { then: (resolve) => resolve([1]) } })).toEqual({ rows: [1] });
  });

  test('a getter that throws costs only its own value', async () => {
    const order = {
      id: 1,
      get total() {
        throw new Error('Not loaded.');
      },
    };
    expect(await jsonOf(order)).toEqual({ id: 1, total: '[This value could not be read]' });
  });

  test('an Observable that never ends is left at the time-out, and the call has succeeded', async () => {
    const prices = new Subject();
    const registry = scanToolkits([tool('report', () => ({ prices }), { timeoutMs: 5 })]);
    expect((await registry.call({ name: 'report' })).status).toBe('success');
    expect(prices.observed).toBe(false);
  });
});

test('of the errors that Promise.allSettled caught, only a ToolException shows its text', async () => {
  const errors = [new RangeError('postgres://secret'), new ToolException('No such order.')];
  const [hidden, shown] = await jsonOf(Promise.allSettled(errors.map((error) => Promise.reject(error))));
  expect([hidden, shown.reason.message]).toEqual([
    { status: 'rejected', reason: { name: 'RangeError' } },
    'No such order.',
  ]);
});
