import { createAgent, initChatModel, InMemoryThreads } from '../index';
import type { AgentExecutor, ModelOption } from '../index';
import { PRESETS } from '../models/presets';
import { toolCallingModel } from '../testing';
import { CommandLineError } from './command-line';
import type { Flags } from './command-line';
import type { Subject } from './load/subject';
import { note } from './terminal/output';

/** The agent for `chat` and `inspect`, which always has threads. Nothing if neither module nor flags give a model. */
export function conversationalAgent(subject: Subject, flags: Flags): AgentExecutor | undefined {
  const model = chosenModel(subject, flags);
  if (!model) return undefined;
  const { options, storage } = subject;
  return createAgent({ ...options, model, threads: storage?.threads ?? options.threads ?? new InMemoryThreads() });
}

function chosenModel({ agent }: Subject, flags: Flags): ModelOption | undefined {
  if (flags['fake-model']) {
    note('This is not a real model: it answers each message by running every tool with generated arguments.');
    return toolCallingModel({ onInvalid: 'report' });
  }
  const model = flags.model ?? agent?.settings.options.model;
  if (!flags.model && !flags.strict) return model;
  if (typeof model !== 'string') throw new CommandLineError('--strict needs --model here.');
  return initChatModel(model, { baseURL: flags['base-url'], strict: flags.strict });
}

/** Enough for a model that is asked only about its rules, and is never sent a request. */
export const OFFLINE = { apiKey: 'unused', baseURL: 'http://127.0.0.1' };

/** The model whose rules apply: that of the flags, or else the agent's, or else one of OpenAI's. */
export function ruleSpec({ agent }: Subject, flags: Flags): string {
  if (flags.model) return flags.model;
  const provider = flags.provider?.trim().toLowerCase();
  if (provider && !Object.hasOwn(PRESETS, provider)) {
    throw new CommandLineError(
      `There is no provider "${provider}". The providers are ${Object.keys(PRESETS).join(', ')}.`,
    );
  }
  if (provider) return `${provider}:any`;
  const info = agent?.settings.model.info;
  return info && Object.hasOwn(PRESETS, info.provider) ? `${info.provider}:${info.model}` : 'openai:any';
}
