import type { ApprovalRequest, AssistantMessage, Message } from '../../../messages/message';
import { isFromProvider } from '../../call-identity';
import type { Target } from '../../target';

export function involvesApproval({ approvalRequests, serverToolCalls }: AssistantMessage): boolean {
  return Boolean(approvalRequests?.length || serverToolCalls?.some((call) => call.details.approval_request_id));
}

/**
 * The ids of the requests that go on the wire with their decisions. The provider runs any approved call whose result it
 * cannot see, so an approval from an earlier step goes only together with the call that it led to.
 */
export function answerableApprovals(messages: readonly Message[], target: Target): Set<string> {
  const replies = messages.filter((message) => message.role === 'assistant');
  const own = replies.filter((reply) => isFromProvider(reply, target));
  const used = new Set(
    own.flatMap((reply) => reply.serverToolCalls ?? []).map((call) => call.details.approval_request_id),
  );
  const ids = new Set<string>();
  for (const reply of own) {
    for (const request of reply.approvalRequests ?? []) {
      if (!request.decision) continue;
      if (!isApproved(request) || reply === replies.at(-1) || used.has(request.id)) ids.add(request.id);
    }
  }
  return ids;
}

/** Such a request is not retried: an attempt that seemed to fail may have run the call. */
export function startsHostedCall(messages: readonly Message[]): boolean {
  return messages.findLast((message) => message.role === 'assistant')?.approvalRequests?.some(isApproved) ?? false;
}

export function requestItem({ id, name, args, provider }: ApprovalRequest): Record<string, unknown> {
  const server_label = provider?.data.server_label;
  return { type: 'mcp_approval_request', id, server_label, name, arguments: JSON.stringify(args) };
}

export function decisionItem(request: ApprovalRequest): object {
  const approve = isApproved(request);
  // OpenAI refuses a reason beside an approval.
  const reason = approve ? undefined : (request.decision?.reason ?? request.problem);
  return { type: 'mcp_approval_response', approval_request_id: request.id, approve, reason };
}

/** Nobody has seen arguments that could not be read, so nobody has approved them. */
function isApproved({ decision, problem }: ApprovalRequest): boolean {
  return decision?.approve === true && problem === undefined;
}
