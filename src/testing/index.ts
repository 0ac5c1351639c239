export { scriptedModel } from './scripted-model';
export type { ScriptedModel, ScriptedReply, ScriptStep } from './scripted-model';
