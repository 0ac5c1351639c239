import { Type } from 'class-transformer';
import { IsDate, IsString, ValidateNested } from 'class-validator';
import { Arg, Args, scanToolkits, Tool } from 'toolwright';

class Stop {
  @IsDate() at: Date;
}

class Trip {
  @IsString() userId: string;
  @ValidateNested() @Type(() => Stop) stops: Stop[];
}

class Trips {
  @Tool({ description: 'Plan a trip.' })
  plan(@Args(undefined, { fromContext: ['userId'] }) trip: Trip) {
    return trip;
  }

  @Tool({ description: 'Move a stop.' })
  move(@Arg('stop') stop: Stop, @Arg('to') to: Date, @Arg('code', { optional: true }) code?: string) {
    return [stop, to, code];
  }
}

const tools = scanToolkits([new Trips()]);
const stop = Object.assign(new Stop(), { at: new Date(0) });

test('a developer may pass dates and instances to invoke', async () => {
  expect(await tools.get('move').invoke({ stop, to: new Date(1) })).toStrictEqual([stop, new Date(1), undefined]);
  const trip = Object.assign(new Trip(), { stops: [stop] });
  const planned = await tools.get('plan').invoke(trip, { context: { userId: 'u1' } });
  expect(planned).toStrictEqual(Object.assign(new Trip(), { userId: 'u1', stops: [stop] }));
});

test('a number that a model wrote as 1.10 does not reach a method as "1.1"', async () => {
  const args = '{"stop":{"at":"2024-01-01"},"to":"2024-01-02","code":1.10}';
  const message = await tools.get('move').call({ id: 'c', name: 'move', args });
  expect(message).toMatchObject({ status: 'error', content: expect.stringContaining('- code: expected a string') });
});
