import type { Fields, Run, ToolView } from '../../protocol';

/** What every view gets. */
export interface ViewProps {
  tools: ToolView[];
  model?: string;
  context: Fields;
  /** Names the context's scope, for what is kept of each. */
  scope: string;
  /** The names of the tools that the context enables. Absent if the context is not valid. */
  enabled?: string[];
  runs: Run[];
  /** The tool, thread or run that the address names. */
  item?: string;
}
