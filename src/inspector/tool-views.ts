import type { StateFields, ToolRegistry } from '../index';
import { estimateTokens } from '../messages/estimate-tokens';
import { initialState } from '../runtime/state';
import { enabledTools } from '../tools/call/checks';
import { INNER_TOOLS } from '../tools/scan/scanned-tool';
import type { ScannedTool } from '../tools/scan/scanned-tool';
import { Standalone } from '../tools/standalone';
import type { Api, Failure, ToolView } from './protocol';
import { failureOf } from './show';

export function toolViewOf({ definition, toolkit, options, route }: ScannedTool): ToolView {
  const { approval, external, returnDirect, readOnly, idempotent, retries, timeoutMs, lock, authorize } = options;
  const traits = [
    route?.(),
    approval && (approval === true ? 'needs approval' : 'may need approval'),
    external && 'external',
    options[INNER_TOOLS] && 'an agent',
    returnDirect && (returnDirect === true ? 'returns directly' : 'may return directly'),
    readOnly ? 'read-only' : idempotent && 'idempotent',
    retries && `retries: ${retries}`,
    timeoutMs && `time-out: ${timeoutMs} ms`,
    lock && 'takes a lock',
    authorize && 'checks authorization',
  ];
  return {
    ...definition,
    toolkit,
    tokens: estimateTokens(JSON.stringify(definition)),
    traits: traits.filter((trait) => typeof trait === 'string'),
  };
}

/** Each tool is asked by itself, so that a guard that throws can be named, and blocks no other tool. */
export async function askGuards(tools: ToolRegistry, fields: StateFields, context: object): ReturnType<Api['admit']> {
  const { environment } = await Standalone.open(tools.lookup, tools.settings, { context, state: initialState(fields) });
  const broken: Failure[] = [];
  const answers = tools.scanned.map((tool) =>
    enabledTools([tool], environment).catch((error: unknown) => {
      const { message, detail } = failureOf(error);
      broken.push({ message: `The guard that enables ${tool.definition.name} throws. ${message}`, detail });
      return [];
    }),
  );
  const enabled = (await Promise.all(answers)).flat().map(({ definition }) => definition.name);
  return { scope: JSON.stringify(environment.scope), enabled, broken };
}
