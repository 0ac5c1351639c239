import Ajv from 'ajv/dist/2020';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PRESETS } from '../../src/models/presets';
import { readData } from '../support/data';
import { chatReply, eventText, responsesReply } from '../support/provider-server';
import { served } from './fixtures';

export const recordings = (): any[] => JSON.parse(readData('recordings/index.json'));

/** The payloads of a recording: its events, or its one body. */
export function payloadsOf({ file, stream }) {
  const text = readData(`recordings/${file}`);
  return (stream ? text.trim().split('\n') : [text]).map((line) => JSON.parse(line));
}

export function bytesOf(recording) {
  const payloads = payloadsOf(recording);
  if (!recording.stream) return Buffer.from(JSON.stringify(payloads[0]));
  return Buffer.from(eventText(recording.api === 'chat' ? [...payloads, '[DONE]'] : payloads));
}

export const typeOf = ({ stream }) => ({ 'content-type': stream ? 'text/event-stream' : 'application/json' });

export const specOf = ({ provider, model }) => `${provider in PRESETS ? provider : 'compatible'}:${model}`;

export const doneReply = (api) => (api === 'chat' ? chatReply('Done.') : responsesReply('Done.'));

/** A model whose first reply is the recording, sent in pieces that end anywhere, and whose second is "Done." */
export function replaying(recording, options = {}) {
  const replay = async (response) => {
    const bytes = bytesOf(recording);
    const size = Math.ceil(bytes.length / 23);
    response.writeHead(200, typeOf(recording));
    for (let at = 0; at < bytes.length; at += size) await nextTurn(response.write(bytes.subarray(at, at + size)));
    response.end();
  };
  return served(specOf(recording), [replay, doneReply(recording.api)], { api: recording.api, ...options });
}

let ajv;

/** Checks a body against OpenAI's published schema, and for the faults in calls and results that it cannot see. */
export function expectValidRequest(body) {
  ajv ??= new Ajv({ strictTypes: false, code: { optimize: false } }).addSchema(
    JSON.parse(readData('openai-request-schemas.json')),
  );
  const name = body.input ? 'CreateResponse' : 'CreateChatCompletionRequest';
  const validate = ajv.getSchema(`openai-requests#/$defs/${name}`);
  expect(validate(body) ? [] : validate.errors).toEqual([]);

  const history = body.input ?? body.messages;
  const calls = history.flatMap((entry) =>
    entry.type === 'function_call'
      ? [{ ...entry, id: entry.call_id }]
      : (entry.tool_calls ?? []).map((call) => ({ ...call.function, id: call.id })),
  );
  const ids = calls.map((call) => call.id);
  const results = history.filter((entry) => entry.role === 'tool' || entry.type === 'function_call_output');
  expect(results.map((result) => result.tool_call_id ?? result.call_id)).toEqual(ids);
  expect(new Set(ids.filter(Boolean)).size).toBe(ids.length);
  for (const call of calls) expect(JSON.parse(call.arguments)).toEqual(expect.any(Object));
}
