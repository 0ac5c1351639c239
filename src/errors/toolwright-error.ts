/** The base of every error class in toolwright. */
export class ToolwrightError extends Error {
  override name = 'ToolwrightError';
}
