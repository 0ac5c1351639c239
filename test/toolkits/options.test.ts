import { UsageError } from 'toolwright';
import {
  CalculatorToolkit,
  CodeToolkit,
  FilesToolkit,
  MemoryToolkit,
  SqlToolkit,
  WebToolkit,
} from 'toolwright/toolkits';

test.each<[string, any, object]>([
  ['no option "timeout"', CalculatorToolkit, { timeout: 100 }],
  ['no option "memoryMB"', CodeToolkit, { memoryMB: 16 }],
  ['no option "maxrows"', SqlToolkit, { sqlite: 'shop.db', maxrows: 5 }],
  ['no option "hidden"', FilesToolkit, { root: __dirname, hidden: () => true }],
  ['hide must be a function', FilesToolkit, { root: __dirname, hide: ['drafts'] }],
  ['no option "namespaces"', MemoryToolkit, { namespaces: ({ tenant }) => [tenant] }],
  ['namespace must be a function', MemoryToolkit, { namespace: ['shared'] }],
  ['allowAddresses must be a list', WebToolkit, { allowAddresses: '10.0.0.0/8' }],
])('an option that would have no effect is refused: %s', (message, Toolkit, options) => {
  expect(() => new Toolkit(options)).toThrow(UsageError);
  expect(() => new Toolkit(options)).toThrow(message);
});
