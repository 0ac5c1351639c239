import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as toolwright from 'toolwright';
import { temporaryFolder } from '../toolkits/support/calling';

const program = require.resolve('./support/refunds.cjs');
const { DENIED, ORDERS, VALUE, takeOn } = require(program);
const folder = temporaryFolder();
const DUE = ORDERS.map(({ id }) => id).filter((id) => id !== DENIED);

/**
 * Runs stretch after stretch until the thread has its answer. The first to reach point `killAt` dies there.
 * The points are the moments before and after each write.
 */
async function toTheEnd(stretch, killAt) {
  let points = 0;
  let kills = 0;
  for (let stretches = 0; stretches < 4; stretches++) {
    const result = await stretch(killAt - points);
    points += result?.points ?? killAt;
    if (!result) kills++;
    if (result?.pending?.length) expect(result.pending.map(({ args }) => args.id)).toEqual([3, 10, 17]);
    else if (result) {
      expect(kills).toBe(killAt === Infinity ? 0 : 1);
      return { output: result.output, points };
    }
  }
  throw new Error('The thread never ended.');
}

/** Says whether the script came to its end. */
function check({ output, refunds, idempotent }) {
  const ids = refunds.map(({ id }) => id);
  expect(ids).not.toContain(DENIED);
  // An idempotent refund may be sent again, under the key by which the payment service knows it.
  const payments = idempotent ? new Set(refunds.map((refund) => JSON.stringify(refund))).size : ids.length;
  expect(payments).toBe(new Set(ids).size);
  for (const id of ids) expect(output.split('These calls ran inside it')[1]).toContain(`{"id":${id},`);
  if (!idempotent && /^The script was stopped at its call of refund: .* outcome is unknown/.test(output)) return false;
  expect(output.split('\n')[0]).toBe(VALUE);
  expect([...new Set(ids)].sort()).toEqual(DUE.toSorted());
  return true;
}

async function inMemory(idempotent, killAt) {
  const threads = new toolwright.InMemoryThreads();
  const refunds = [];
  const ending = await toTheEnd(async (at) => {
    let points = 0;
    const isDead = () => at > 0 && points >= at;
    function atWrite() {
      points++;
      if (isDead()) throw new toolwright.LeaseLostError('Killed.');
    }
    const onRefund = (refund) => refunds.push(refund);
    const result = await takeOn(toolwright, { threads, idempotent, atWrite, onRefund }).catch((error) => {
      if (!isDead()) throw error;
    });
    return isDead() ? undefined : { ...result, points };
  }, killAt);
  return { ...ending, refunds, idempotent };
}

async function inProcesses(idempotent, killAt) {
  const own = mkdtempSync(join(folder, 'run-'));
  const [database, ledger] = [join(own, 'threads.db'), join(own, 'ledger')];
  writeFileSync(ledger, '');
  const ending = await toTheEnd(
    (at) =>
      promisify(execFile)(process.execPath, [
        program,
        JSON.stringify({ database, ledger, idempotent, killAt: at }),
      ]).then(
        ({ stdout }) => JSON.parse(stdout),
        (error) => (error.signal === 'SIGKILL' ? undefined : Promise.reject(error)),
      ),
    killAt,
  );
  const refunds = readFileSync(ledger, 'utf8').split('\n').filter(Boolean);
  return { ...ending, refunds: refunds.map((line) => JSON.parse(line)), idempotent };
}

describe.each([false, true])('20 refunds, three of them with approval (idempotent: %s)', (idempotent) => {
  let points;
  beforeAll(async () => {
    const whole = await inMemory(idempotent, Infinity);
    expect(check(whole)).toBe(true);
    points = Array.from({ length: whole.points }, (_, index) => index + 1);
    expect(points.length).toBeGreaterThan(2 * 3 * 20);
  });

  test('survive a failure before and after every write', async () => {
    const ended = [];
    for (const point of points) ended.push(check(await inMemory(idempotent, point)));
    expect(new Set(ended)).toEqual(new Set([true, idempotent]));
  }, 180_000);

  test('survive SIGKILL on SQLite, with the decisions made in another process', async () => {
    // Among the first calls, among the refunds, and after the decisions.
    for (const point of [points[20], points[95], points.at(-12)]) check(await inProcesses(idempotent, point));
  }, 180_000);
});
