import type { AgentExecutor, ToolRegistry } from '../../index';

export interface InspectorOptions {
  tools: ToolRegistry;
  /** Without one, the page offers no chat. */
  agent?: AgentExecutor;
  /** The context that the page starts with. */
  context?: object;
  /** Default: a free one. */
  port?: number;
}

export interface Inspector {
  /** The page's address, with the token in its fragment. */
  url: string;
  close(): Promise<void>;
}

export function startInspector(_options: InspectorOptions): Promise<Inspector> {
  return Promise.reject(new Error('The inspector is not built yet.'));
}
