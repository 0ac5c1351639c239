import { createAgent, createTool } from 'toolwright';
import { chatCall, chatReply } from '../support/provider-server';
import { served } from './fixtures';

const text = { type: 'string' };
const holding = (value, rest = {}) => ({ type: 'object', properties: { value }, required: ['value'], ...rest });
const ANY = { description: 'Any JSON value.' };

async function sentAs(spec, parameters) {
  const { ask, sent } = await served(spec, [chatReply('Hi')]);
  const before = JSON.stringify(parameters);
  await ask({ tools: [{ name: 'f', description: 'Does f.', parameters }] });
  expect(JSON.stringify(parameters)).toBe(before);
  return sent().tools[0].function.parameters;
}

describe('a server that may be llama.cpp', () => {
  test.each<any>([
    [
      { ...text, description: 'A code.', pattern: '^\\d+$', minLength: 2, maxLength: 2000 },
      { ...text, description: 'A code. (pattern: "^\\\\d+$", maxLength: 2000)', minLength: 2 },
    ],
    [
      { type: 'array', items: {}, maxItems: 5000 },
      { type: 'array', items: ANY, description: '(maxItems: 5000)' },
    ],
    [
      { type: 'integer', minimum: 1, maximum: 1e300 },
      { type: 'integer', minimum: 1 },
    ],
    [
      { type: 'array', prefixItems: [text, true], items: false },
      { type: 'array', prefixItems: [text, ANY] },
    ],
    [{}, ANY],
    [false, { description: 'Not allowed.' }],
    [
      { properties: { pattern: text }, default: { pattern: 'a' } },
      { properties: { pattern: text }, default: { pattern: 'a' } },
    ],
  ])('gets %j as %j', async (declared, form) => {
    expect(await sentAs('compatible:m', holding(holding(declared)))).toEqual(holding(holding(form)));
  });

  test('gets only references that it can follow', async () => {
    const list = (name) => ({ type: 'array', items: { $ref: name } });
    expect(await sentAs('compatible:m', holding(list('#')))).toEqual(
      holding(list('#/$defs/ref-1'), { $defs: { 'ref-1': holding(list('#/$defs/ref-1')) } }),
    );
    const escaped = await sentAs('compatible:m', holding(list('#/$defs/a%20b'), { $defs: { 'a b': text } }));
    expect(escaped).toMatchObject(holding(list('#/$defs/ref-1'), { $defs: { 'ref-1': text } }));
  });
});

describe('Ollama', () => {
  test.each<any>([
    [
      { type: 'integer', description: 'Seats.', minimum: 1, maximum: 4, default: 1 },
      { type: 'integer', description: 'Seats. (minimum: 1, maximum: 4, default: 1)' },
    ],
    [
      { oneOf: [{ const: 'a' }, { ...text, format: 'date' }] },
      { anyOf: [{ enum: ['a'] }, { ...text, description: '(format: "date")' }] },
    ],
    [
      { allOf: [holding(text), { properties: { more: true }, required: ['more'] }] },
      { type: 'object', properties: { value: text, more: ANY }, required: ['value', 'more'] },
    ],
    [
      { type: 'object', additionalProperties: text },
      { type: 'object', description: '(additionalProperties: {"type":"string"})' },
    ],
  ])('gets %j as %j', async (declared, form) => {
    expect(await sentAs('ollama:m', holding(declared))).toEqual(holding(form));
  });

  test('gets references written out, and recursion in words', async () => {
    const node = holding({ type: 'array', items: { $ref: '#/$defs/node' } });
    const declared = holding({ $ref: '#/$defs/node', description: 'A tree.' }, { $defs: { node } });
    const items = { type: 'object', description: 'Has the same form as "value".' };
    expect(await sentAs('ollama:m', declared)).toEqual(
      holding(holding({ type: 'array', items }, { description: 'A tree.' })),
    );
  });

  test('gets definitions that share each other in a size that does not double with each', async () => {
    const next = (index) => ({ $ref: `#/$defs/d${index}` });
    const levels = Array.from({ length: 40 }, (_, index) => [
      `d${index}`,
      { properties: { a: next(index + 1), b: next(index + 1) } },
    ]);
    const form = await sentAs('ollama:m', holding(next(0), { $defs: { ...Object.fromEntries(levels), d40: text } }));
    expect(JSON.stringify(form).length).toBeLessThan(20_000);
  });

  test('gets an output format that it can make a grammar of', async () => {
    const { ask, sent } = await served('ollama:m', [chatReply('{}')]);
    await ask({ outputSchema: holding({ ...text, pattern: '\\d' }) });
    expect(sent().response_format.json_schema.schema).toEqual(holding({ ...text, description: '(pattern: "\\\\d")' }));
  });
});

test.each(['compatible:m', 'ollama:m'])('what %s is only told of is still enforced', async (spec) => {
  const calls = [chatCall('a', 'f', { value: 'x' }), chatCall('b', 'f', { value: '7' })];
  const { model } = await served(spec, [chatReply(calls), chatReply('Done.')]);
  const run = jest.fn();
  const f = createTool({ name: 'f', description: 'Does f.', schema: holding({ ...text, pattern: '\\d' }), run });
  await createAgent({ model, toolkits: [f] }).invoke('Go');
  expect(run.mock.calls.map(([args]) => args)).toEqual([{ value: '7' }]);
});
