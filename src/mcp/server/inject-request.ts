import { createInjector } from '../../index';
import type { Callback } from '../../index';
import type { ServerContext } from '../sdk-types';

/** The SDK's handle on a request, with `log`, `elicitInput`, `requestSampling` and `notify`. */
export type McpRequest = ServerContext['mcpReq'];

/** A call's list of callbacks stands for the call, which keeps the request out of its context and metadata. */
export const requests: WeakMap<readonly Callback[], McpRequest> = new WeakMap();

/** Fills the parameter with the `McpRequest` that a call answers, or `undefined` when it did not come over MCP. */
export function InjectMcpRequest(): ParameterDecorator {
  return createInjector((runtime) => requests.get(runtime.config.callbacks));
}
