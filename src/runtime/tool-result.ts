/** A tool's result together with data for the application. Made by `toolResult`. */
export class ToolResult<Artifact = unknown> {
  constructor(
    readonly content: unknown,
    readonly artifact: Artifact | undefined,
  ) {}
}

/**
 * Returned by a tool to give the model `content` (any result, or a list of text and image parts) and the
 * application an `artifact`, which the model never sees.
 *
 * @example return toolResult({ content: `${rows.length} rows found.`, artifact: rows });
 */
export function toolResult<Artifact>(result: { content: unknown; artifact?: Artifact }): ToolResult<Artifact> {
  return new ToolResult(result.content, result.artifact);
}
