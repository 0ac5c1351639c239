import type { FinishReason } from './chat-model';
import { Failure } from './failure';

const LENGTH = /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded)$/i;
const REFUSAL = /^(content.filter|refusal|safety|recitation|prohibited_content)/i;
const BROKEN_OFF =
  /^(error|abort|interrupted|insufficient_system_resource|unexpected_tool_call)|malformed_function_call|_failed$/i;

/** Reads one of the reasons that a provider gives for the end of a reply. A later "stop" never undoes a "length". */
export function finishAfter(reason: string, earlier: FinishReason | undefined): FinishReason {
  if (BROKEN_OFF.test(reason)) throw new Failure('cut', `the finish reason was "${reason}"`, { code: reason });
  if (REFUSAL.test(reason)) return 'refusal';
  return LENGTH.test(reason) ? 'length' : (earlier ?? 'stop');
}
