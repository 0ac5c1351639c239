const RESULTS = {
  initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } },
  'tools/list': { tools: [{ name: 'say', inputSchema: { type: 'object' } }] },
};

/** The tool `say` answers with the very JSON text that it is given, with `fill` characters in place of FILL. */
exports.answerTo = ({ id, method, params }) => {
  if (id === undefined) return undefined;
  const { result = JSON.stringify(RESULTS[method]), fill = 0, idLast } = params?.arguments ?? {};
  const keys = [`"jsonrpc":"2.0","id":${id}`, `"result":${result.replace('FILL', () => 'x'.repeat(fill))}`];
  return `{${idLast ? keys.reverse() : keys}}`;
};

if (require.main === module) {
  require('node:readline')
    .createInterface({ input: process.stdin })
    .on('line', (line) => console.log(exports.answerTo(JSON.parse(line)) ?? ''));
}
