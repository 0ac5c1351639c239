import { toolResult } from '../../index';
import type { ToolOptions } from '../../index';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import { doubtingTimeout, keepingApproval, RouteError } from '../http-errors';
import { MAX_RESPONSE_BYTES } from './local-request';
import type { LocalResponse } from './local-request';

/** The error that a response stands for, if it is no result. */
export function failureOf(
  response: LocalResponse,
  { tool, wasReached }: { tool: ScannedTool; wasReached: boolean },
): unknown {
  const { status } = response;
  const { options, definition } = tool;
  if (status < 400 && wasReached) return undefined;
  if (status < 400) {
    const message = `${definition.name}: a middleware or a plugin answered with status ${status} in place of the route.`;
    return unsure(new RouteError(message, status, undefined), options);
  }
  const error = new RouteError(
    `${definition.name}: the route answered with status ${status}.`,
    status,
    bodyOf(response),
  );
  if (status >= 500) return unsure(error, options);
  return doubtingTimeout(keepingApproval(error, options, definition.name), options);
}

export function unsure(error: Error, { idempotent }: ToolOptions): Error {
  return idempotent ? error : Object.assign(error, { outcome: 'unknown' });
}

export function resultOf(response: LocalResponse, { readOnly }: ToolOptions): unknown {
  const { status, headers, bytes } = response;
  if (status >= 300) return { status, location: headers.location };
  if (bytes && /^image\/(png|jpeg|gif|webp)$/.test(headers['content-type'] ?? '')) {
    const url = `data:${headers['content-type']};base64,${bytes.toString('base64')}`;
    return toolResult({ content: [{ type: 'image', url }] });
  }
  // Nest sends no body for `null`. From a look-up that means "none", and not "done".
  return bodyOf(response) ?? (readOnly ? null : undefined);
}

function bodyOf({ headers, bytes }: LocalResponse): unknown {
  if (!bytes) return `The route answered with more than ${MAX_RESPONSE_BYTES / 2 ** 20} MiB, which were not read.`;
  if (bytes.length === 0) return undefined;
  const type = headers['content-type'] ?? 'text/plain';
  if (!/json|xml|^text\//.test(type)) return bytes;
  const text = bytes.toString();
  try {
    return type.includes('json') ? JSON.parse(text) : text;
  } catch {
    // The route has done its work, whatever it called its text.
    return text;
  }
}
