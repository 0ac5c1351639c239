import { estimateTokens } from '../../messages/estimate-tokens';
import type { ToolDefinition } from '../../index';
import { sentSchemas } from '../../models/sent-schemas';
import { resolveTarget } from '../../models/target';
import { initialState } from '../../runtime/state';
import type { CommandLine, Flags } from '../command-line';
import { counted } from '../counted';
import { loadSubject } from '../load/subject';
import type { Subject } from '../load/subject';
import { OFFLINE, ruleSpec } from '../chosen-model';
import { note, print, printJson } from '../terminal/output';
import { oneLine } from '../terminal/printable';
import { table } from '../terminal/table';

const tokensOf = (definition: ToolDefinition): number => estimateTokens(JSON.stringify(definition));

export async function list(line: CommandLine): Promise<number> {
  const subject = await loadSubject(line);
  const tools = (await definitionsOf(subject, line.flags)).map((definition) => {
    const { name, description, parameters } = definition;
    const { toolkit, options } = subject.tools.lookup.find(name)!;
    const { approval, enabled, returnDirect, readOnly } = options;
    // Every read-only tool is idempotent too, which need not be said.
    const idempotent = options.idempotent && !readOnly;
    const traits = Object.entries({ approval, conditional: enabled, returnDirect, readOnly, idempotent });
    return {
      name,
      toolkit,
      description,
      arguments: argumentNames(parameters),
      traits: traits.filter(([, value]) => value).map(([trait]) => trait),
      tokens: tokensOf(definition),
    };
  });
  if (line.flags.json) {
    printJson(tools);
    return 0;
  }
  const rows = tools.map((tool) => [
    `${tool.name}(${oneLine(tool.arguments.join(', '), 40)})`,
    String(tool.tokens),
    oneLine(tool.description, 70) + (tool.traits.length > 0 ? ` [${tool.traits.join(', ')}]` : ''),
  ]);
  const total = tools.reduce((sum, tool) => sum + tool.tokens, 0);
  print(table([['Tool', 'Tokens', 'Description'], ...rows]));
  print(`\n${counted(tools.length, 'tool')}, about ${total} tokens.`);
  return 0;
}

export async function schema(line: CommandLine): Promise<number> {
  const { operands, flags } = line;
  const subject = await loadSubject(line);
  const wanted = operands[1] && subject.tools.get(operands[1]).name;
  let definitions = (await definitionsOf(subject, flags)).filter(({ name }) => !wanted || name === wanted);
  const target = resolveTarget(ruleSpec(subject, flags), { ...OFFLINE, strict: flags.strict });
  const sent = sentSchemas(target);
  for (const warning of sent.strict?.warnings({ tools: definitions }) ?? []) note(warning);
  definitions = definitions.map((definition) => ({ ...definition, parameters: sent.tool(definition).parameters }));
  if (flags.json) printJson(definitions.map((definition) => ({ ...definition, tokens: tokensOf(definition) })));
  else print(definitions.map(describe).join('\n\n') || 'No tool is enabled.');
  return 0;
}

async function definitionsOf({ tools, agent }: Subject, { context }: Flags): Promise<ToolDefinition[]> {
  if (agent?.settings.options.toolSearch) note('With toolSearch, a request holds only some of these tools.');
  const state = initialState(agent?.settings.fields ?? {});
  return context ? tools.enabledDefinitions({ context, state }) : tools.definitions();
}

function argumentNames({ properties = {}, required = [] }: ToolDefinition['parameters']): string[] {
  return Object.keys(properties as object).map((key) => ((required as string[]).includes(key) ? key : `${key}?`));
}

function describe(definition: ToolDefinition): string {
  return `${definition.name}, about ${tokensOf(definition)} tokens\n${JSON.stringify(definition, null, 2)}`;
}
