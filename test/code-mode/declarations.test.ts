import ts from 'typescript';
import { declarations } from '../../src/agent/code-mode/declarations';
import { describeWithData, readJsonLines } from '../support/data';

const NONE = { type: 'object', properties: {}, additionalProperties: false };
const resultOf = (returns) => /Promise<(.*)>;/.exec(declarations([{ name: 'a', parameters: NONE, returns }]))[1];

/** What the compiler says of a script that uses the declarations. */
function complaints(source) {
  const options = { strict: true, noEmit: true, lib: ['lib.es5.d.ts'], types: [], skipLibCheck: true };
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  host.getSourceFile = (name, target) =>
    name === 'script.ts' ? ts.createSourceFile(name, source, target) : getSourceFile(name, target);
  const found = ts.getPreEmitDiagnostics(ts.createProgram(['script.ts'], options, host));
  return found.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' '));
}

test.each([
  [undefined, 'unknown'],
  [{ type: ['integer', 'null'] }, 'number | null'],
  [{ type: 'array', items: { enum: ['a', 1] } }, '("a" | 1)[]'],
  [{ type: 'array', prefixItems: [{ type: 'string' }, { const: true }] }, '[string, true]'],
  [{ type: 'object', additionalProperties: { type: 'number' } }, 'Record<string, number>'],
  [{ anyOf: [{ type: 'string' }, {}] }, 'unknown'],
  [
    {
      properties: { 'a-b': { type: 'string' } },
      oneOf: [{ properties: { c: {} }, required: ['c'] }, { type: 'null' }],
    },
    '{ "a-b"?: string } & ({ c: unknown } | null)',
  ],
  [
    { properties: { at: { type: 'string', format: 'date', description: 'When */\npaid' } }, required: ['at'] },
    '{ /** When * / paid, date */ at: string }',
  ],
])('%j is written as %s', (schema, type) => {
  expect(resultOf(schema)).toBe(type);
});

test('types that hold themselves, or share a name, stay apart', () => {
  const tree = (value) => ({
    $ref: '#/$defs/Node',
    $defs: {
      Node: {
        properties: { value: { type: value }, children: { type: 'array', items: { $ref: '#/$defs/Node' } } },
        required: ['value', 'children'],
      },
    },
  });
  const source = declarations([
    { name: 'new', parameters: tree('string'), returns: tree('number') },
    { name: 'get-all', parameters: NONE },
  ]);
  const script = `tools['get-all']();
    tools.new({ value: 'a', children: [] }).then((tree) => tree.children[0].value.toUpperCase());`;
  expect(complaints(`${source}\n${script}`)).toEqual(["Property 'toUpperCase' does not exist on type 'number'."]);
});

describeWithData('on the BFCL tools', () => {
  test('the declarations compile', () => {
    const all = readJsonLines('bfcl/cases.jsonl').flatMap(({ tools }) => tools);
    const tools = [...new Map(all.map((tool) => [tool.name, { ...tool, returns: tool.parameters }])).values()];
    expect(complaints(declarations(tools))).toEqual([]);
  });
});
