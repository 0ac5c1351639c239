import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsString } from 'class-validator';
import { of } from 'rxjs';
import { Command, createAgent, scanToolkits, toolResult } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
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

test('a shared value is written twice, and a circular or unawaited one is an error that names the tool', async () => {
  const shared: any = { a: 1 };
  expect(await jsonOf([shared, shared])).toEqual([{ a: 1 }, { a: 1 }]);
  shared.self = [shared];
  await expect(contentOf(shared)).rejects.toThrow(
    'report ran, but its result cannot be written as JSON: it is circular.',
  );
  await expect(contentOf({ rows: Promise.resolve([]) })).rejects.toThrow('Await it first');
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

test.each([
  [[new Command({ update: { secret: 1 } })], 'one Command by itself'],
  [of(1), 'firstValueFrom'],
  [new Response('text'), 'a Response'],
  [(async function* () {})(), 'Collect it'],
])('what has no meaning as JSON is an error, not an empty object (%#)', async (value, advice) => {
  await expect(contentOf(value)).rejects.toThrow(advice);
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
