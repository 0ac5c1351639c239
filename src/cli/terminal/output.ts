import { createWriteStream, fstatSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { isatty, WriteStream } from 'node:tty';
import { printable } from './printable';

/** The command's real standard output. In this process, descriptor 1 leads to standard error (see main.ts). */
export const output = open(3);
const writeRaw = output.write.bind(output);

function open(fd: number): Writable {
  // Without `bigint`, Node keeps a pipe's result where `require` looks, and may then load a linked package twice.
  const kind = fstatSync(fd, { bigint: true });
  const stream: Writable = isatty(fd)
    ? new WriteStream(fd)
    : kind.isFIFO() || kind.isSocket()
      ? new Socket({ fd, readable: false })
      : createWriteStream('', { fd });
  // `flush` reports a failure.
  return stream.on('error', () => {});
}

export function write(text: string): void {
  writeRaw(printable(text));
}

export function print(text: string): void {
  write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** A line for the person, on standard error. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Waits until everything that was written has left the process, and says whether the output arrived. */
export async function flush(): Promise<boolean> {
  const writers = [writeRaw, ...[process.stdout, process.stderr].map((stream) => stream.write.bind(stream))];
  await Promise.all(writers.map((writer) => new Promise((done) => writer('', done))));
  const failure: NodeJS.ErrnoException | null = output.errored;
  // A reader such as `head` may leave early.
  if (!failure || failure.code === 'EPIPE') return true;
  note(`The output could not be written: ${failure.message}`);
  return false;
}
