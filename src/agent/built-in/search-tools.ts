import { excerpt } from '../../json/excerpt';
import type { BuiltInSpec } from './built-in-tool';

export const SEARCH_TOOLS: BuiltInSpec<{ query: string }> = {
  name: 'search_tools',
  description: 'Find and load more tools. Use it when none of the tools that you have fits the task.',
  args: { query: { description: 'What the tool should do, in a few keywords', minLength: 1 } },
  async run({ query }, { run, place }) {
    const found = await run.agent.catalogue.search!.find(query, run.environment);
    if (found.length === 0) return 'No tool matches. Try other words.';
    await run.journal.append({ type: 'tools', names: found.map(({ name }) => name), place });
    const lines = found.map(({ name, description }) => `- ${name}: ${excerpt(description, 120)}`);
    return `These tools are now loaded:\n${lines.join('\n')}`;
  },
};
