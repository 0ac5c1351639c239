import { initChatModel } from 'toolwright';
import type { ChatModel } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import type { ScriptStep } from 'toolwright/testing';

const spec = process.env.TOOLWRIGHT_MODEL;

console.log(
  spec ? `Model: ${spec}` : 'Model: scripted, not a real one. Set TOOLWRIGHT_MODEL (such as ollama:qwen3) to use one.',
);

/** The model that TOOLWRIGHT_MODEL names, or else one that plays the script. */
export function sampleModel(script: ScriptStep[]): ChatModel {
  return spec ? initChatModel(spec, { baseURL: process.env.TOOLWRIGHT_BASE_URL }) : scriptedModel(script);
}
