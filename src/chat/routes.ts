import { EVENT_STREAM_HEADERS, Outbox } from '../http/outbox';
import type { ChatFormat, OpenWriter } from './format';
import { allSteps } from './history';
import { readJsonBody } from './incoming';
import type { Incoming } from './incoming';
import { DEFAULT_MAX_BODY_BYTES } from './options';
import { planFor, unchanged } from './plans';
import type { Plan } from './plans';
import { checkedId, noThread, Refusal } from './refusal';
import { Relay } from './relay';
import { readThread } from './session';
import type { Session } from './session';

const PAGE = 50;
const LARGEST_PAGE = 1000;

export interface Answer {
  status: number;
  headers: Record<string, string | string[]>;
  body?: string | Outbox;
}

interface Call {
  incoming: Incoming;
  query: URLSearchParams;
  format: ChatFormat;
  /** Its `threadId` is the one in the path. */
  session: Session;
}

/** By the method, and the path under the endpoint's own. */
export const ROUTES: Record<string, (call: Call) => Promise<Answer>> = {
  async 'POST /'({ incoming, format, session: caller }) {
    const body = await readJsonBody(incoming, caller.options.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES);
    const { threadId, action, openWriter } = format.read(body);
    const session = { ...caller, threadId };
    return streamed(session, await planFor(session, action), { headers: format.headers, openWriter });
  },

  async 'GET /:id/stream'({ format, session }) {
    const thread = await readThread(session);
    const turn = thread?.status === 'running' && thread.turns.at(-1);
    return turn ? streamed(session, unchanged(session, thread, turn.reply), format) : { status: 204, headers: {} };
  },

  async 'POST /:id/stop'({ session: { agent, threadId, context } }) {
    return json({ stopped: await agent.cancel(threadId, { context }) });
  },

  async 'GET /'({ query, session: { agent, context } }) {
    const [limit, offset] = [numberIn(query, 'limit', 1, LARGEST_PAGE) ?? PAGE, numberIn(query, 'offset', 0, 2 ** 31)];
    const all = await agent.threads.list({ context, limit, offset });
    return json({
      threads: all.map(({ id, title, status, createdAt, updatedAt }) => ({ id, title, status, createdAt, updatedAt })),
    });
  },

  async 'GET /:id'({ query, format, session }) {
    const limit = numberIn(query, 'limit', 1, LARGEST_PAGE) ?? PAGE;
    const thread = await readThread(session);
    if (!thread) throw noThread();
    const all = thread.turns.flatMap(({ message, reply }) => [
      ...(message ? [message] : []),
      ...(allSteps(reply).length > 0 ? [reply] : []),
    ]);
    const end = query.has('before') ? all.findIndex(({ id }) => id === query.get('before')) : all.length;
    if (end < 0) throw new Refusal(400, '`before` is not the id of a message in this conversation.');

    const messages: object[] = [];
    for (const entry of all.slice(Math.max(0, end - limit), end)) {
      if ('role' in entry) messages.push(format.message(entry));
      else {
        const steps = await session.viewer.steps(allSteps(entry));
        if (steps.length > 0)
          messages.push(format.message({ id: entry.id, isRegenerated: entry.regenerations > 0, steps }));
      }
    }
    return json({ id: thread.id, title: thread.title, status: thread.status, messages, hasMore: end > limit });
  },

  async 'DELETE /:id'({ session: { agent, threadId, context, options } }) {
    if (!options.canDelete) throw new Refusal(403, 'Conversations cannot be deleted here.');
    await agent.cancel(threadId, { context });
    if (!(await agent.threads.delete(threadId, { context }))) throw noThread();
    return { status: 204, headers: {} };
  },
};

/** The key in `ROUTES` without its method, and the thread's id. */
export function placeOf(pathname: string, mount: string): { route: string; threadId: string } {
  const base = mount.replace(/\/+$/, '');
  const match = pathname.startsWith(base) && /^(?:\/([^/]+)(\/stream|\/stop)?)?\/?$/.exec(pathname.slice(base.length));
  if (!match) throw new Refusal(404, `The chat has no such route. Its path is ${mount}.`);
  const action = match[2] ?? '';
  let id = match[1];
  if (id === undefined) return { route: '/', threadId: '' };
  try {
    id = decodeURIComponent(id);
  } catch {
    throw new Refusal(400, "The conversation's id is not properly encoded.");
  }
  return { route: `/:id${action}`, threadId: checkedId(id, "The conversation's id") };
}

function streamed(session: Session, plan: Plan, format: { headers: object; openWriter: OpenWriter }): Answer {
  const outbox = new Outbox(session.options);
  const run = new Relay(session, plan, outbox, format.openWriter(outbox, plan.reply.id)).run();
  session.options.waitUntil?.(run);
  return { status: 200, headers: { ...EVENT_STREAM_HEADERS, ...format.headers }, body: outbox };
}

function json(value: object): Answer {
  return { status: 200, headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) };
}

function numberIn(query: URLSearchParams, name: string, least: number, most: number): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Refusal(400, `\`${name}\` must be a whole number from ${least} to ${most}.`);
}
