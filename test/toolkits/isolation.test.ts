import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from 'toolwright';
import { runIsolated } from '../../src/toolkits/isolation/run-isolated';
import { Slots } from '../../src/toolkits/slots';
import { gate, rejection } from '../support/script';
import { eventually, temporaryFolder } from './support/calling';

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

test('slots bound what runs at once, drop aborted calls, and refuse a flood', async () => {
  const slots = new Slots(2);
  const { opened, open } = gate();
  const started = [];
  const run = (id, signal?) => slots.run(signal, () => (started.push(id), opened));
  const controller = new AbortController();
  const first = [run(0), run(1)];
  const aborted = rejection(run('aborted', controller.signal));
  controller.abort();
  const waiting = Array.from({ length: 1000 }, (_, index) => run(index + 2));
  await expect(run('flood')).rejects.toThrow('Too many calls');
  expect(started).toEqual([0, 1]);
  open();
  await Promise.all([...first, aborted, ...waiting]);
  expect(started).toEqual([...Array(1002).keys()]);
});
