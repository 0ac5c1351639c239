import type { JsonSchema } from '../../messages/tool-definition';
import { resolvePointer } from '../../schema/structure/rule';

export interface DeclaredTool {
  name: string;
  parameters: JsonSchema;
  returns?: JsonSchema;
}

const PRIMITIVES: Record<string, string> = {
  string: 'string',
  number: 'number',
  integer: 'number',
  boolean: 'boolean',
  null: 'null',
};

/**
 * The `tools` of a script, in TypeScript. Only results carry descriptions, since the model has each tool's own
 * definition in the same request.
 */
export function declarations(tools: readonly DeclaredTool[]): string {
  const aliases = new Map<string, string>();
  const methods = tools.map(({ name, parameters, returns }) => {
    const args = new TypeWriter(parameters, aliases, false).write(parameters);
    const result = returns ? new TypeWriter(returns, aliases, true).write(returns) : 'unknown';
    return `  ${keyOf(name)}(${args === '{}' ? '' : `args: ${args}`}): Promise<${result}>;`;
  });
  const types = [...aliases].map(([name, type]) => `type ${name} = ${type};`);
  return [...types, 'declare const tools: {', ...methods, '};'].join('\n');
}

/** Writes the parts of one schema as types. What TypeScript cannot say, such as a pattern, is left out. */
class TypeWriter {
  private readonly names = new Map<string, string>();

  /** @param aliases Takes a named type for each target of a `$ref`, which may hold itself. */
  constructor(
    private readonly root: JsonSchema,
    private readonly aliases: Map<string, string>,
    private readonly isDescribed: boolean,
  ) {}

  write(schema: unknown): string {
    if (typeof schema !== 'object' || schema === null) return schema === false ? 'never' : 'unknown';
    const { $ref, anyOf, oneOf, allOf } = schema as JsonSchema;
    const each = (list: unknown): string[] => (Array.isArray(list) ? list.map((item) => this.write(item)) : []);
    const parts = [
      this.own(schema as JsonSchema),
      typeof $ref === 'string' ? this.named($ref) : 'unknown',
      union(each(anyOf)),
      union(each(oneOf)),
      ...each(allOf),
    ].filter((part) => part !== 'unknown');
    return parts.length > 1 ? parts.map(operand).join(' & ') : (parts[0] ?? 'unknown');
  }

  private own(schema: JsonSchema): string {
    const values = 'const' in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return union(values.map((value) => JSON.stringify(value)));
    const types = [schema.type ?? (schema.properties ? 'object' : [])].flat() as string[];
    return union(
      types.map((type) => {
        if (type === 'object') return this.object(schema);
        return type === 'array' ? this.array(schema) : (PRIMITIVES[type] ?? 'unknown');
      }),
    );
  }

  private object({ properties, required, additionalProperties: others }: JsonSchema): string {
    const members = Object.entries(properties ?? {}).map(([key, value]) => {
      const isRequired = Array.isArray(required) && required.includes(key);
      return `${this.comment(value)}${keyOf(key)}${isRequired ? '' : '?'}: ${this.write(value)}`;
    });
    if (members.length === 0) return others === false ? '{}' : `Record<string, ${this.write(others)}>`;
    return `{ ${[...members, ...(others ? ['[key: string]: unknown'] : [])].join('; ')} }`;
  }

  private array({ items, prefixItems = items }: JsonSchema): string {
    if (Array.isArray(prefixItems)) return `[${prefixItems.map((item) => this.write(item)).join(', ')}]`;
    return `${operand(this.write(items))}[]`;
  }

  private named(reference: string): string {
    let name = this.names.get(reference);
    if (name) return name;
    // The ending keeps it apart from the language's own names, such as Record.
    const base = `${/[a-z]\w*$/i.exec(reference)?.[0] ?? 'Root'}Data`;
    name = base;
    for (let count = 2; this.aliases.has(name); count++) name = `${base}${count}`;
    this.names.set(reference, name);
    this.aliases.set(name, '').set(name, this.write(resolvePointer(this.root, reference)));
    return name;
  }

  private comment(schema: unknown): string {
    const { description, format } = Object(schema) as JsonSchema;
    const text = this.isDescribed ? [description, format].filter(Boolean).join(', ') : '';
    return text && `/** ${text.replaceAll('*/', '* /').replace(/\s+/g, ' ')} */ `;
  }
}

function union(types: string[]): string {
  return types.length === 0 || types.includes('unknown') ? 'unknown' : [...new Set(types)].join(' | ');
}

/** In brackets, unless it is plainly one word or one object. */
function operand(type: string): string {
  return / [|&] /.test(type) && !/^\{[^{}]*\}$/.test(type) ? `(${type})` : type;
}

function keyOf(name: string): string {
  return /^(?!new$)[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
}
