import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as toolwright from 'toolwright';
import { openSqlite } from 'toolwright/sqlite';
import { temporaryFolder } from '../toolkits/support/calling';
import { checkRefunds } from './support/refund-checks';

const program = require.resolve('./support/refunds.cjs');
const { inDoubt, takeOn } = require(program);
const folder = temporaryFolder();
const thread = { scope: [], id: 't' };

/**
 * Runs stretch after stretch until the thread has its answer. The first to reach point `killAt` dies there.
 * The points are the moments before and after each write.
 */
async function toTheEnd(stretch, killAt, readLog) {
  let doubt = [];
  let points = 0;
  let kills = 0;
  for (let stretches = 0; stretches < 4; stretches++) {
    const result = await stretch(killAt - points);
    points += result?.points ?? killAt;
    if (!result) {
      kills++;
      doubt = inDoubt(await readLog());
    }
    if (result?.pending?.length) expect(result.pending.map(({ args }) => args.id)).toEqual([3, 10, 17]);
    else if (result) {
      expect(kills).toBe(killAt === Infinity ? 0 : 1);
      return { output: result.output, points, doubt };
    }
  }
  throw new Error('The thread never ended.');
}

async function inMemory(idempotent, killAt) {
  const threads = new toolwright.InMemoryThreads();
  const refunds = [];
  const ending = await toTheEnd(
    async (at) => {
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
    },
    killAt,
    () => threads.read(thread),
  );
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
    async () => {
      const { threads, close } = await openSqlite(database);
      return threads.read(thread).finally(close);
    },
  );
  const refunds = readFileSync(ledger, 'utf8').split('\n').filter(Boolean);
  return { ...ending, refunds: refunds.map((line) => JSON.parse(line)), idempotent };
}

describe.each([false, true])('20 refunds, three of them with approval (idempotent: %s)', (idempotent) => {
  let points;
  beforeAll(async () => {
    const whole = await inMemory(idempotent, Infinity);
    expect(checkRefunds(whole)).toBe(true);
    points = Array.from({ length: whole.points }, (_, index) => index + 1);
    expect(points.length).toBeGreaterThan(2 * 3 * 20);
  });

  test('survive a failure before and after every write', async () => {
    const ended = [];
    for (const point of points) ended.push(checkRefunds(await inMemory(idempotent, point)));
    expect(new Set(ended)).toEqual(new Set([true, idempotent]));
  }, 180_000);

  test('survive SIGKILL on SQLite, with the decisions made in another process', async () => {
    // Among the first calls, among the refunds, and after the decisions.
    for (const point of [points[20], points[95], points.at(-12)]) checkRefunds(await inProcesses(idempotent, point));
  }, 180_000);
});
