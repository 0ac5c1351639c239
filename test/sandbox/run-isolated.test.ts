import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { UsageError } from 'toolwright';
import { runIsolated } from '../../src/sandbox/run-isolated';
import { KeyedSemaphore } from '../../src/async/keyed-semaphore';
import { inTurn } from '../../src/sandbox/in-turn';
import { gate, rejection } from '../support/script';
import { eventually, temporaryFolder } from '../toolkits/support/calling';

const folder = temporaryFolder();
const call = { subject: 'The job', input: null, packagePaths: [], timeoutMs: 30_000, memoryMb: 64, signal: undefined };

test("a job sees none of the application's environment", async () => {
  expect(await runIsolated(() => Object.keys(process.env), call)).not.toContain('PATH');
});

test('memory outside the heap counts towards the limit', async () => {
  const hoard = () => Array.from({ length: 2000 }, () => Buffer.alloc(2 ** 20, 1)).length;
  await expect(runIsolated(hoard, call)).rejects.toThrow('The job was stopped at its memory limit of 64 MB.');
});

test('a job that dies is an error for the model', async () => {
  await expect(runIsolated(() => process.exit(1), call)).rejects.toThrow('The job crashed');
});

test('a package that does not load is an error for the developer', async () => {
  const packagePaths = [join(folder, 'absent.js')];
  await expect(runIsolated(() => 1, { ...call, packagePaths })).rejects.toThrow(UsageError);
});

test('an abort ends the process', async () => {
  const controller = new AbortController();
  const input = join(folder, 'pid');
  const spin = (path) => {
    require('node:fs').writeFileSync(path, String(process.pid));
    for (;;);
  };
  const ended = rejection(runIsolated(spin, { ...call, input, timeoutMs: 600_000, signal: controller.signal }));
  await eventually(() => existsSync(input) && readFileSync(input, 'utf8'));
  controller.abort(new Error('Enough.'));
  expect((await ended).message).toBe('Enough.');
  expect(() => process.kill(Number(readFileSync(input, 'utf8')), 0)).toThrow('ESRCH');
});

test('a line bounds what runs at once, drops aborted calls, and refuses a flood', async () => {
  const line = new KeyedSemaphore(2);
  const { opened, open } = gate();
  const started = [];
  const run = (id, signal?) => inTurn(line, { signal }, () => (started.push(id), opened));
  const controller = new AbortController();
  const first = [run(0), run(1)];
  const aborted = rejection(run('aborted', controller.signal));
  controller.abort();
  await aborted;
  const waiting = Array.from({ length: 1000 }, (_, index) => run(index + 2));
  await expect(run('flood')).rejects.toThrow('Too many calls');
  expect(started).toEqual([0, 1]);
  open();
  await Promise.all([...first, ...waiting]);
  expect(started).toEqual([...Array(1002).keys()]);
});

describe('a warm process', () => {
  const warm = { ...call, keepWarm: true };
  const act = (what, host) => {
    if (what === 'spin') for (;;);
    if (what === 'retire') host.retire();
    if (what === 'grow') Object.assign(globalThis, { kept: Buffer.alloc(100 * 2 ** 20, 1) });
    if (what === 'throw') throw new Error('No.');
    return process.pid;
  };
  const pidAfter = (input = 'nothing', options = {}) => runIsolated(act, { ...warm, input, ...options });
  const isGone = (pid) => {
    try {
      // A process whose parent has died may stay listed until somebody collects it.
      return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    } catch {
      try {
        return !process.kill(pid, 0);
      } catch {
        return true;
      }
    }
  };

  test('serves the next job of its kind, after an error too, and no job of another kind', async () => {
    const pid = await pidAfter();
    await expect(pidAfter('throw')).rejects.toThrow('No.');
    expect(await pidAfter()).toBe(pid);
    expect(await runIsolated(() => process.pid, warm)).not.toBe(pid);
  });

  test('is replaced after a limit, a kill from outside, a trace and much growth', async () => {
    const pids = [await pidAfter()];
    await expect(pidAfter('spin', { timeoutMs: 50 })).rejects.toThrow('time limit of 50 ms');
    pids.push(await pidAfter());
    process.kill(pids[1], 'SIGKILL');
    pids.push(await pidAfter('retire'), await pidAfter('grow', { memoryMb: 512 }), await pidAfter());
    expect(new Set(pids).size).toBe(5);
    expect(pids.map(isGone)).toEqual([true, true, true, true, false]);
  });

  test('does not count the wait for an answer, but adds up the time between answers', async () => {
    const answer = (ms) => new Promise((resolve) => setTimeout(resolve, ms, 'answered'));
    const asking = async (busyMs, host) => {
      if (busyMs === 0) return host.ask(1200);
      for (; ; await host.ask(0)) for (const end = performance.now() + busyMs; performance.now() < end;);
    };
    expect(await runIsolated(asking, { ...warm, answer, input: 0, timeoutMs: 1000 })).toBe('answered');
    await expect(runIsolated(asking, { ...warm, answer, input: 5, timeoutMs: 100 })).rejects.toThrow('time limit');
  });

  test('is kept when a question gets no answer', async () => {
    const asking = (_, host) => host.ask(process.pid);
    const answer = (pid) => Promise.reject(pid);
    const pid = await rejection(runIsolated(asking, { ...warm, answer }));
    expect(await rejection(runIsolated(asking, { ...warm, answer }))).toBe(pid);
  });

  const application = (job) => `
    require('./dist/sandbox/run-isolated')
      .runIsolated(${job}, { ...${JSON.stringify(warm)}, timeoutMs: 600000, answer: async (pid) => (pid && console.log(pid), true) })`;
  const cwd = join(__dirname, '../..');

  test('lets the application end, and ends with it', async () => {
    const source = application('(_, host) => host.ask(String(process.pid))');
    const { stdout } = await promisify(execFile)(process.execPath, ['-e', source], { cwd, timeout: 50_000 });
    await eventually(() => isGone(Number(stdout)));
  });

  test('ends in the middle of a job when the application is killed', async () => {
    const source = application(
      'async (_, host) => { await host.ask(0); process.send({ question: String(process.pid) }); for (;;); }',
    );
    const parent = spawn(process.execPath, ['-e', source], {
      cwd,
    });
    const [pid] = await once(parent.stdout, 'data');
    parent.kill('SIGKILL');
    await eventually(() => isGone(Number(pid)));
  });
});
