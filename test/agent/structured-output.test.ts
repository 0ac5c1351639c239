import { IsInt, Min } from 'class-validator';
import { z } from 'zod';
import { createAgent, OutputError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { collect, rejection } from '../support/script';

class Score {
  @IsInt() @Min(1) stars: number;
}

describe.each([
  ['a DTO', Score],
  ['zod', z.object({ stars: z.int().min(1) })],
  ['JSON Schema', { type: 'object', properties: { stars: { type: 'integer', minimum: 1 } }, required: ['stars'] }],
])('outputSchema as %s', (_kind, outputSchema) => {
  test.each([
    '{"stars":4}',
    ' {"stars":"4"}\r\n',
    'Here:\n```JSON\r\n{"stars":4}\r\n```',
    '<think>{"stars":1}</think>{"stars":4}',
  ])('reads %j', async (answer) => {
    const model = scriptedModel([answer]);
    expect((await createAgent({ model, outputSchema }).invoke('Rate')).structured).toEqual({ stars: 4 });
    expect(model.requests[0].outputSchema.properties.stars.type).toBe('integer');
  });

  test('sends an invalid answer back twice, and then throws', async () => {
    const model = scriptedModel(['Four.', '{"stars":0}', '{"stars":2}', '{}', '{}', '{}']);
    const agent = createAgent({ model, outputSchema });
    expect((await agent.invoke('Rate')).structured).toEqual({ stars: 2 });
    expect(model.requests[2].messages.at(-1).content).toMatch('- stars: ');
    expect(await rejection(agent.invoke('Rate'))).toBeInstanceOf(OutputError);
    model.assertDone();
  });
});

test('a stream is told to discard an answer that goes back', async () => {
  const events = await collect(
    createAgent({ model: scriptedModel(['{}', '{"stars":4}']), outputSchema: Score }).stream('Rate'),
  );
  expect(events.map((event) => event.text ?? event.type)).toEqual(['{}', 'reset', '{"stars":4}', 'done']);
});

test('a DTO gives an instance, and a refusal gives nothing', async () => {
  const agent = createAgent({
    model: scriptedModel(['{"stars":4}', { text: 'No.', finish: 'refusal' }]),
    outputSchema: Score,
  });
  expect((await agent.invoke('Rate')).structured).toBeInstanceOf(Score);
  expect(await agent.invoke('Rate')).not.toHaveProperty('structured');
});
