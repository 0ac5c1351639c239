import { agentTool, createAgent, createTool, ModelError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { askUser } from 'toolwright/toolkits';
import { shop } from '../inspector/shop';
import { calls, tool } from '../support/script';
import { field, group, openChat, openTool, pages, press, say, sees, follow } from './open-page';

const open = pages();

const chatWith = async (app) => openChat(await open(app));
const rowsOf = async (page) =>
  (await page.locator('.call > summary').allInnerTexts()).map((row) => row.replaceAll('\n', ' '));
const latestRun = (page) => page.timeline.locator('.run').first();

test('names broken JSON, a cut result, a retried model call, a cut reply, a direct answer and a throw', async () => {
  const more = [
    tool('dump', () => 'x'.repeat(200)),
    tool('quote', () => 'Ten euros.', { returnDirect: true }),
    tool('crash', () => Promise.reject(new Error('No database'))),
  ];
  const first = calls(['search_products', '{"query": kettle!'], 'dump');
  const script = [new Error('Busy'), first, { text: 'It is', finish: 'length' }, calls('quote'), calls('crash')];
  const middleware = [{ wrapModelCall: (request, next) => next(request).catch(() => next(request)) }];
  const page = await chatWith(shop(script, { more, middleware, maxResultChars: 150 }));
  await say(page, 'Look it up');
  await sees(latestRun(page).getByRole('status'), 'cut by the length limit');
  await sees(page.locator('.from-model'), 'cut by the length limit');
  expect(await page.locator('.step .badge').allInnerTexts()).toEqual([
    'failed, and retried',
    'invalid call',
    'cut for the model',
    'cut by the length limit',
  ]);
  await say(page, 'How much?');
  await sees(latestRun(page).getByRole('status'), 'direct answer');
  await say(page, 'Once more');
  await sees(page.log, 'The last run failed.');
  await sees(page.log, 'No database');
  expect(await rowsOf(page)).toEqual([
    'search_products {"query": kettle! invalid call',
    'dump {} cut for the model ok',
    'quote {} direct answer ok',
    'crash {} threw',
  ]);
});

test('takes the result of an external call, and refuses one of the wrong type', async () => {
  const floor = createTool({
    name: 'get_floor',
    description: 'Find the floor.',
    external: true,
    returns: () => Number,
  });
  const app = shop([calls('get_floor', ['ask_user', { question: 'Lift?' }]), 'Go down.'], { more: [floor, askUser] });
  const page = await chatWith(app);
  await say(page, 'Where is the exit?');
  const card = (name) => page.getByRole('region', { name: `Answer to ${name}` });
  await card('get_floor').getByRole('button', { name: 'Answer' }).click();
  await card('get_floor').locator('.field .problem').waitFor();
  await card('get_floor').getByLabel('result').fill('3');
  await card('get_floor').getByRole('button', { name: 'Answer' }).click();
  await sees(page.log, /^ok$/);
  await field(page, 'Reason for failing').fill('Nobody there');
  await press(page, 'Fail');
  await sees(page.log, 'Go down.');
  expect(app.model.requests[1].messages.slice(-2)).toMatchObject([
    { content: '3' },
    { content: 'Nobody there', status: 'error' },
  ]);

  await follow(page, /^Tools/);
  await openTool(page, 'get_floor');
  await press(page, 'Run');
  await sees(page, 'somebody else would answer it');
});

test("shows the calls of a script and of a sub-agent inside their calls, and edits one by the sub-agent's schema", async () => {
  const paid = jest.fn(() => 'Paid.');
  const schema = { type: 'object', properties: { euros: { type: 'number' } } };
  const model = scriptedModel([calls(['pay', { euros: 9 }]), 'Done.']);
  const clerk = createAgent({ model, toolkits: [tool('pay', paid, { schema, approval: true })] });
  const code = "return tools.search_products({ query: 'a' })";
  const script = [calls(['run_code', { code }], ['clerk', { input: 'Pay' }]), 'All done.'];
  const more = [agentTool(clerk, { name: 'clerk', description: 'Pays.' })];
  const page = await chatWith(shop(script, { more, codeMode: true }));
  await say(page, 'Go');
  await sees(page.locator('.approval'), 'inside another call');
  await press(page, 'Edit');
  await field(page, 'euros').fill('5');
  await press(page, 'Approve with edits');
  await sees(page.log, 'All done.');
  await sees(latestRun(page).getByRole('status'), 'finished');
  const outline = (rows) =>
    rows.evaluateAll((all) =>
      all.map(
        (row) =>
          `${parseInt(row.style.marginLeft || row.style.paddingLeft) ? '> ' : ''}${row.querySelector('code').textContent}`,
      ),
    );
  expect(await outline(page.locator('.call'))).toEqual(['run_code', '> search_products', 'clerk', '> pay']);
  expect(await outline(page.locator('.step.tool'))).toEqual([
    'clerk',
    '> pay',
    'run_code',
    '> search_products',
    'clerk',
    '> pay',
  ]);
  expect((await rowsOf(page))[3]).toBe('pay {"euros":5} edited and approved by inspector ok');
  expect(paid).toHaveBeenCalledWith({ euros: 5 }, expect.anything());
});

test('marks what was withheld or compacted, and folds a long request', async () => {
  const script = ({ messages }) => {
    if (JSON.stringify(messages).includes('FORBIDDEN'))
      return new ModelError('Filtered.', { provider: 'p', refused: 'content' });
    if (messages[0].content.startsWith('Summarise')) return 'They wrote at length.';
    return messages.at(-1).content === 'Load it' ? calls('load') : 'Noted.';
  };
  const contextBudget = { maxTokens: 3000, summarize: true };
  const page = await chatWith(shop(script, { more: [tool('load', () => 'FORBIDDEN')], contextBudget }));
  await say(page, 'Load it');
  await sees(page.locator('.call'), 'withheld from the model');
  await sees(page.locator('.step.withheld'), 'withheld');
  for (const count of [2, 3, 4]) {
    await say(page, 'the job ran well '.repeat(250));
    await page.timeline
      .getByText('finished')
      .nth(count - 1)
      .waitFor();
  }
  await sees(page.locator('.from-user'), 'compacted');
  await sees(page.log, 'The model gets this summary');
  await sees(page.locator('.step.withheld'), 'compacted');
  await latestRun(page).locator('.step.model > details > summary').last().click();
  await group(page, 'Sent').locator('.tree').waitFor();
  await sees(page.locator('.from-user'), '4,250 characters');
});
