import type { ServerContext } from '@modelcontextprotocol/server';
import type { Callback } from '../../index';
import { toJsonValue } from '../../tools/results/to-json-value';

/** A transport queues what its client does not read, so a tool in a tight loop must not be able to flood it. */
const MAX_PER_SECOND = 100;

interface Report {
  progress?: unknown;
  total?: unknown;
  message?: unknown;
}

/**
 * Sends what a tool gives to `streamWriter` as progress notifications, if the client asked for them. Each report
 * replaces the one before, so of those that come too fast the latest is sent when the second is over.
 */
export function progressSender({ _meta, notify }: ServerContext['mcpReq']): { send: Callback; stop(): void } {
  const progressToken = _meta?.progressToken;
  let last = -1;
  let step = 1;
  let second = { start: 0, sent: 0 };
  let held: { report: Report; timer: NodeJS.Timeout } | undefined;
  const stop = (): void => (clearTimeout(held?.timer), (held = undefined));

  function offer(report: Report): void {
    if (Date.now() - second.start >= 1000) second = { start: Date.now(), sent: 0 };
    if (second.sent++ >= MAX_PER_SECOND) {
      held = { report, timer: held?.timer ?? setTimeout(offerHeld, second.start + 1000 - Date.now()) };
      return;
    }
    stop();
    const { progress, total, message } = report;
    // The protocol wants a rising number. Reports are counted until the tool gives a scale of its own.
    if (Number.isFinite(progress)) step = 1e-6;
    last = Number.isFinite(progress) && Number(progress) > last ? Number(progress) : Math.max(last + step, 0);
    const params = {
      progressToken: progressToken!,
      progress: last,
      ...(Number.isFinite(total) && { total }),
      ...(typeof message === 'string' && { message }),
    };
    // It fails only when the client has left, and that cancels the call.
    notify({ method: 'notifications/progress', params }).catch(() => {});
  }

  function offerHeld(): void {
    const { report } = held!;
    stop();
    offer(report);
  }

  const send: Callback = (event) => {
    if (event.type === 'progress' && progressToken !== undefined) offer(reportOf(toJsonValue(event.data)));
  };
  return { send, stop };
}

function reportOf(data: unknown): Report {
  if (typeof data === 'string') return { message: data };
  if (typeof data === 'number') return { progress: data };
  const { progress, total, message, ...others }: Report = Object(data);
  const fits = Object.keys(others).length === 0 && (typeof progress === 'number' || typeof message === 'string');
  return { progress, total, message: fits ? message : JSON.stringify(data) };
}
