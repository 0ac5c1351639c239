import { createHash } from 'node:crypto';
import type { ClientCapabilities, InputRequiredResult, Server, ServerContext } from '@modelcontextprotocol/server';
import type { Approve } from '../../index';
import { serverSdk } from '../sdk';

/** The approval of one request. It takes two passes: the first makes the question, and the second brings its answer. */
interface Elicitation {
  approve: Approve;
  /** Set when the call stopped for a question that the client has not answered yet. */
  question?: InputRequiredResult;
}

/** Gives nothing for a client that cannot show a form, so that the pipeline refuses the call. */
export function elicitationOf(server: Server, request: ServerContext['mcpReq']): Elicitation | undefined {
  const { CLIENT_CAPABILITIES_META_KEY, inputRequired, inputResponse } = serverSdk();
  const declared = (request.envelope as Record<string, ClientCapabilities> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];
  const modes = (declared ?? server.getClientCapabilities())?.elicitation;
  if (!modes || (modes.url && !modes.form)) return undefined;

  const elicitation: Elicitation = {
    approve({ name, args }) {
      const message = `Run ${name} with these arguments?\n${visible(JSON.stringify(args, null, 2))}`;
      // The key ties an answer to the very call that was shown, with nothing kept between the passes.
      const key = `approve_${createHash('sha256').update(message).digest('hex')}`;
      const answer = inputResponse(request.inputResponses, key);
      if (answer.kind === 'elicit') return answer.action === 'accept' && answer.content?.approve === true;

      const form = inputRequired.elicit({
        message,
        requestedSchema: {
          type: 'object',
          properties: { approve: { type: 'boolean', title: `Run ${name}` } },
          required: ['approve'],
        },
      });
      elicitation.question = inputRequired({ inputRequests: { [key]: form } });
      return { approve: false, reason: 'the user is being asked.' };
    },
  };
  return elicitation;
}

/** Escapes the characters with which an argument could hide or reorder what the person reads. */
function visible(json: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(/[\p{Cf}\u007f-\u009f\u2028\u2029]/gu, (character) => character.split('').map(escape).join(''));
}
