import { createTool, scanToolkits } from 'toolwright';
import { formHands } from './form-hands';
import { formSchemas } from './form-schemas';
import { pages } from './open-page';

const open = pages();

const SEED = Number(process.env.SEED ?? 18);

/** A field that shows "left out" may get the default that stands beside it, and nothing else. */
function withoutDefaults(received, defaults) {
  for (const [path, fallback] of defaults) {
    const keys = path.match(/\w+/g);
    const parent = keys.slice(0, -1).reduce((value, key) => value[key], received);
    if (JSON.stringify(parent[keys.at(-1)]) === JSON.stringify(fallback)) delete parent[keys.at(-1)];
  }
  return received;
}

test('the method gets what the form shows, or a field says why not', async () => {
  const received: any[] = [];
  const run = (args) => (received.push(JSON.parse(JSON.stringify(args))), 'Ran.');
  const approval = (at) => at % 4 === 1 || at % 8 === 2;
  const schemas = formSchemas(SEED, 32);
  const toolkits = schemas.map((schema, at) =>
    createTool({ name: `t${at}`, description: 'A form.', schema, run, approval: approval(at) }),
  );
  const page = await open({ tools: scanToolkits(toolkits) });
  await page.evaluate(formHands, SEED);
  const hands = (name, argument?): Promise<any> => page.evaluate(`hands.${name}(${JSON.stringify(argument)})`);
  const counts = { ran: 0, edited: 0, refused: 0 };

  for (const at of schemas.keys()) {
    await page.evaluate(`location.hash = 'tools=t${at}'`);
    await page.getByRole('heading', { name: `t${at}`, exact: true }).waitFor();
    for (const round of [0, 1, 2]) {
      const how = { slips: round === 2 ? 0.5 : 0, viaJson: round === 1 };
      let tried = await hands('attempt', { ...how, button: 'Run' });
      if (tried.status === 'needs approval') {
        await hands('press', 'Edit');
        expect([at, withoutDefaults(JSON.parse(await hands('shown')), tried.defaults)]).toEqual([
          at,
          JSON.parse(tried.sent),
        ]);
        tried = await hands('attempt', { ...how, button: 'Approve with edits' });
        if (tried.status === 'refused') await hands('press', 'Cancel');
        else counts.edited++;
      }
      const { typed, sent, defaults, status, marked } = tried;
      const where = { at, round, sent };
      const got = received.splice(0).map((args) => withoutDefaults(args, defaults));
      expect({ where, sent }).toEqual({ where, sent: typed });
      if (status === 'finished') expect({ where, got }).toEqual({ where, got: [JSON.parse(sent)] });
      else expect({ where, got, isMarked: marked > 0 }).toEqual({ where, got: [], isMarked: true });
      counts[status === 'finished' ? 'ran' : 'refused']++;
    }
  }
  expect(counts.ran).toBeGreaterThan(80);
  expect(Math.min(counts.edited, counts.refused)).toBeGreaterThan(5);
});
