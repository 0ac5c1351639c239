const { execFile, fork } = require('node:child_process');
const { once } = require('node:events');
const { chmod, mkdtemp, rm } = require('node:fs/promises');
const { createServer } = require('node:net');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { promisify } = require('node:util');

const root = join(__dirname, '../../..');

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => String(server.address().port));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Throw-away PostgreSQL and Temporal servers on loopback, and the processes that use them. `stop` ends them all. */
async function startServers() {
  const directory = await mkdtemp(join(tmpdir(), 'toolwright-temporal-'));
  await chmod(directory, 0o755);
  const [postgres, temporal] = await freePorts(2);
  const ports = { postgres, temporal };
  const children = new Set();

  /** Runs `start`, `stop` or `restart` on `postgres` or `temporal`. */
  async function control(server, command) {
    const args = [command, join(directory, server), ports[server]];
    return (await promisify(execFile)(join(root, '.ci', server), args)).stdout.trim();
  }
  const controlBoth = async (command) => {
    const outcomes = await Promise.allSettled([control('postgres', command), control('temporal', command)]);
    return outcomes.map(({ value, reason }) => value ?? reason);
  };
  async function stop() {
    await Promise.all([...children].map((child) => child.end('SIGKILL')));
    await controlBoth('stop');
    await rm(directory, { recursive: true, force: true });
  }

  const [url, address] = await controlBoth('start');
  const failure = [url, address].find((value) => typeof value !== 'string');
  if (failure) await stop().then(() => Promise.reject(failure));
  const environment = { DATABASE_URL: url, TEMPORAL_ADDRESS: address, WORK_DIRECTORY: directory };

  /** Starts a Node program that finds the servers in its environment. */
  function launch(file, ...args) {
    const execArgv = file.endsWith('.ts') ? ['--require', 'ts-node/register'] : [];
    const env = { ...process.env, ...environment };
    const spawned = fork(file, args, { cwd: root, execArgv, env, silent: true });
    const exited = once(spawned, 'close').then(([code, signal]) => (children.delete(child), code ?? signal));
    const child = {
      pid: spawned.pid,
      stdout: '',
      stderr: '',
      exited,
      signal: (signal) => spawned.kill(signal),
      end: (signal) => (spawned.kill(signal), exited),
      printed: (text) =>
        new Promise((resolve, reject) => {
          const check = () => child.stdout.includes(text) && resolve(child);
          spawned.stdout.on('data', check);
          check();
          exited.then(() => reject(new Error(`${file} ended without printing "${text}":\n${child.stderr}`)));
        }),
    };
    for (const name of ['stdout', 'stderr'])
      spawned[name].setEncoding('utf8').on('data', (text) => (child[name] += text));
    children.add(child);
    return child;
  }

  return { url, address, directory, environment, control, launch, stop };
}

module.exports = { startServers };
