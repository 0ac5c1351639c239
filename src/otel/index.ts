export { openTelemetry } from './middleware';
export type { OpenTelemetryOptions } from './middleware';
