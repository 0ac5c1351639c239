import { runNode } from '../support/run-node';

const { peerDependenciesMeta } = require('../../package.json');
const OPTIONAL = Object.keys(peerDependenciesMeta);

async function loadedBy(code) {
  const files = await runNode(['-e', `${code}; console.log(Object.keys(require.cache).join())`]);
  return OPTIONAL.filter((name) => files.includes(`node_modules/${name}/`));
}

test('no entry point loads an optional package before it is used', async () => {
  const entries = ['', '/mcp', '/otel', '/toolkits', '/testing', '/sqlite', '/postgres'];
  expect(await loadedBy(entries.map((entry) => `require('toolwright${entry}')`).join(';'))).toEqual([]);
});

test('an MCP server loads the server package, and not the client', async () => {
  const loaded = await loadedBy("require('toolwright/mcp').createMcpServer({ toolkits: [] })");
  expect(loaded).toContain('@modelcontextprotocol/server');
  expect(loaded).not.toContain('@modelcontextprotocol/client');
});

test('a package that is missing is named with the command that installs it', async () => {
  const output = await runNode([
    '-e',
    `const Module = require('node:module');
    const resolve = Module._resolveFilename;
    Module._resolveFilename = (name, ...rest) => resolve(name.replace(/^@(model|opentel)/, '@absent-$1'), ...rest);
    const mcp = require('toolwright/mcp');
    const uses = [
      () => mcp.serveStdio({ toolkits: [] }),
      () => mcp.serveHttp({ toolkits: [] }),
      () => mcp.connectMcp({ command: 'true' }),
      async () => require('toolwright/otel').openTelemetry(),
    ];
    Promise.allSettled(uses.map((use) => use())).then((all) => all.forEach(({ reason }) => console.log(reason.message)));`,
  ]);
  expect(output.match(/npm install .*/g)).toEqual([
    'npm install @modelcontextprotocol/server',
    'npm install @modelcontextprotocol/server @modelcontextprotocol/node',
    'npm install @modelcontextprotocol/client',
    'npm install @opentelemetry/api',
  ]);
});
