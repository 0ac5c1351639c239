import { createAgent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { resultsOf } from '../../support/history';
import { calls } from '../../support/script';

/** An agent whose model runs the scripts one after another, and then answers. */
export function scripting(scripts, toolkits, options = {}) {
  const list = [scripts].flat();
  const model = scriptedModel(({ messages }) => {
    const code = list[resultsOf(messages).length];
    return code === undefined ? 'Finished.' : calls(['run_code', { code }, `script${resultsOf(messages).length}`]);
  });
  return Object.assign(createAgent({ model, toolkits, codeMode: true, ...options }), { requests: model.requests });
}

/** What the model reads of a script. */
export async function resultOf(code, toolkits, options = {}, runOptions = {}) {
  return resultsOf((await scripting(code, toolkits, options).invoke('Go.', runOptions)).messages)[0];
}

export const firstLine = ({ content }) => content.split('\n')[0];
