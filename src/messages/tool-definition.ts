/** A JSON Schema, as an object. */
export type JsonSchema = Record<string, unknown>;

/** A tool as the model sees it. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
}
