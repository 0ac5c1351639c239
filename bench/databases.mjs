import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Gives the work a SQLite file and a PostgreSQL of its own on loopback, and the folder that goes when they do. */
export async function withDatabases(work) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'toolwright-bench-'));
  fs.chmodSync(folder, 0o755);
  const postgres = (command, ...rest) =>
    execFileSync(path.join(import.meta.dirname, '../.ci/postgres'), [command, path.join(folder, 'postgres'), ...rest], {
      encoding: 'utf8',
    }).trim();
  try {
    const url = postgres('start', process.env.BENCH_POSTGRES_PORT ?? '54329');
    await work({ SQLite: path.join(folder, 'bench.db'), PostgreSQL: url }, folder);
  } finally {
    postgres('stop');
    fs.rmSync(folder, { recursive: true });
  }
}
