import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

export const PREPARATION_MS = 600_000;

const run = promisify(execFile);
const template = (name) => path.join(__dirname, 'templates', name);

/** The folder with both programs and the model, which the first use fills. */
const prepare = async () => (await run(path.join(__dirname, '../../.ci/local-model'))).stdout.trim();

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

async function serve(program, args, { health, env = {} }) {
  const home = mkdtempSync(path.join(tmpdir(), 'toolwright-live-'));
  const file = path.join(home, 'log');
  const output = openSync(file, 'a');
  const child = spawn(program, args, { env: { HOME: home, ...env }, stdio: ['ignore', output, output] });
  const exited = once(child, 'exit');
  const log = () => readFileSync(file, 'utf8');
  while (!(await fetch(health).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${program} did not start:\n${log()}`);
    await sleep(100);
  }
  async function stop() {
    // Ollama must get the chance to end its runner, and llama-server can hang on its way out.
    child.kill();
    const timer = setTimeout(() => child.kill('SIGKILL'), 10_000);
    await exited;
    clearTimeout(timer);
    rmSync(home, { recursive: true });
  }
  return { baseURL: `${new URL(health).origin}/v1`, home, log, stop };
}

export async function startLlamaServer(style: 'json' | 'xml') {
  const [folder, port] = [await prepare(), await freePort()];
  const options = {
    '--model': `${folder}/135M.gguf`,
    '--chat-template-file': template(`${style}.jinja`),
    '--host': '127.0.0.1',
    '--port': port,
    '--ctx-size': 1024,
    '--parallel': 1,
    '--threads': 1,
  };
  const args = ['--jinja', ...Object.entries(options).flat().map(String)];
  return serve(`${folder}/llama-server`, args, { health: `http://127.0.0.1:${port}/health` });
}

/** Ollama with the model `smol`, whose own temperature is 0.25, in the window that a small machine gets. */
export async function startOllama(settings = {}) {
  const [folder, port] = [await prepare(), await freePort()];
  const env = { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_CONTEXT_LENGTH: '4096', OLLAMA_NO_CLOUD: '1', ...settings };
  const server = await serve(`${folder}/ollama`, ['serve'], { health: `http://127.0.0.1:${port}`, env });
  const file = path.join(server.home, 'Modelfile');
  const lines = [
    `FROM ${folder}/135M.gguf`,
    `TEMPLATE """${readFileSync(template('ollama.tmpl'), 'utf8')}"""`,
    'PARAMETER temperature 0.25',
    'PARAMETER num_thread 1',
  ];
  writeFileSync(file, lines.join('\n'));
  await run(`${folder}/ollama`, ['create', 'smol', '--file', file], { env: { ...env, HOME: server.home } }).catch(
    async (error) => {
      await server.stop();
      throw error;
    },
  );
  return server;
}

/** A request that toolwright has no part in, to show what the server does by itself. */
export async function postChat(baseURL, body) {
  const response = await fetch(`${baseURL}/chat/completions`, { method: 'POST', body: JSON.stringify(body) });
  return { status: response.status, ...((await response.json()) as any) };
}
