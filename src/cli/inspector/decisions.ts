import { ToolInputError } from '../../index';
import type { Decision, PendingCall, ToolRegistry } from '../../index';
import { isPlainObject } from '../../json/plain-json';
import { Refusal } from './refusal';

/** Refuses a decision that is unclear or whose arguments are invalid, so that its call goes on waiting. */
export async function checkDecision(
  decision: Decision,
  call: PendingCall,
  { tools, context }: { tools: ToolRegistry; context: object },
): Promise<void> {
  if (typeof decision?.approve !== 'boolean') throw new Refusal(400, '"approve" must be true or false.');
  if (!decision.approve || decision.args === undefined) return;
  if (!isPlainObject(decision.args)) throw new Refusal(400, '"args" must be an object.');
  try {
    await tools.get(call.name).validate(decision.args, { context });
  } catch (error) {
    throw error instanceof ToolInputError ? new Refusal(422, error.message) : error;
  }
}

export function titleOf(decision: Decision, call: PendingCall): string {
  return `${decision.approve ? 'Approved' : 'Denied'} ${call.name}`;
}
