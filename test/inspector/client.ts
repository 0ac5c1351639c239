import { Inspection } from '../../src/inspector/inspection';
import { serve } from '../../src/inspector/server';

const USUAL = { isExact: false, seen: [], version: '', limit: 50, query: '', onlyWaiting: false };

const open: { close(): Promise<void> }[] = [];
afterEach(() => Promise.all(open.splice(0).map((inspector) => inspector.close())));

/** Starts an inspector, and talks to it as its page does. */
export async function inspect(subject) {
  const inspector = await serve(new Inspection(subject));
  open.push(inspector);
  const { origin, hash, port } = new URL(inspector.url);
  const token = hash.replace('#token=', '');

  async function ask(name, request = {}): Promise<any> {
    const response = await fetch(`${origin}/api/${name}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ context: subject.context ?? {}, ...USUAL, ...request }),
    });
    const body: any = await response.json();
    if (!response.ok) throw { status: response.status, ...body };
    return body;
  }

  /** The run with this id, as soon as it passes the test. */
  async function until(id, test = (run) => run.status !== 'running') {
    for (;;) {
      const { runs, version } = await ask('changes', { since: -1 });
      const run = runs.find((candidate) => candidate.id === id);
      if (test(run)) return run;
      await ask('changes', { since: version });
    }
  }

  const run = async (name, request) => until(await ask(name, request));
  const call = (name, args = {}, more = {}) => run('call', { name, args: JSON.stringify(args), ...more });
  return { ...inspector, origin, port: Number(port), token, ask, until, run, call };
}
