// A script that refunds 20 orders, three of them only with approval. Tests load this file, and run it as a process.
const SCRIPT = `
  const orders = await tools.late_orders();
  const cents = await Promise.all(orders.map((order) => tools.refund(order).catch(() => 0)));
  return 'refunded ' + cents.reduce((a, b) => a + b);`;
const ORDERS = Array.from({ length: 20 }, (_, id) => ({ id, cents: id % 7 === 3 ? 10_000 + id : 100 + id }));
const DENIED = 10;
const VALUE = `refunded ${ORDERS.reduce((sum, { id, cents }) => sum + (id === DENIED ? 0 : cents), 0)}`;

/** `atWrite` is called before and after each write of the log. */
function watched(threads, atWrite) {
  async function acquire(...args) {
    const lease = await threads.acquire(...args);
    const append = lease.append.bind(lease);
    lease.append = async (...written) => {
      atWrite();
      const length = await append(...written);
      atWrite();
      return length;
    };
    return lease;
  }
  return new Proxy(threads, { get: (target, key) => (key === 'acquire' ? acquire : target[key]?.bind?.(target)) });
}

/** A model that makes these calls, and then answers with their results. */
function calling(calls) {
  const toolCalls = calls.map(([name, args], index) => ({ id: `job${index}`, name, args }));
  return {
    async generate({ messages }) {
      const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      if (results.length > 0) return { message: { role: 'assistant', content: results.join('\n') }, finish: 'stop' };
      return { message: { role: 'assistant', content: '', toolCalls }, finish: 'tool_calls' };
    },
  };
}

/** The options of an agent that does the job with a script, or else through two levels of sub-agents. */
function refunder({ agentTool, createAgent, createTool }, { isDelegated, idempotent, onRefund }) {
  const toolkits = [
    createTool({ name: 'late_orders', description: 'Lists them.', readOnly: true, run: () => ORDERS }),
    createTool({
      name: 'refund',
      description: 'Refunds one.',
      schema: { type: 'object' },
      approval: ({ cents }) => cents > 1000,
      idempotent,
      run: ({ id, cents }, { idempotencyKey, context }) => (onRefund({ id, idempotencyKey }, context), cents),
    }),
  ];
  if (!isDelegated) return { model: calling([['run_code', { code: SCRIPT }]]), toolkits, codeMode: true };
  const above = (options) => ({
    model: calling([['delegate', { input: 'Refund them.' }]]),
    toolkits: [agentTool(createAgent(options), { name: 'delegate', description: 'Hands on.' })],
  });
  return above(above({ model: calling(ORDERS.map((order) => ['refund', order])), toolkits }));
}

const decisionsOn = (pending) =>
  Object.fromEntries(pending.map(({ id, args }) => [id, { approve: args.id !== DENIED }]));

/** The orders whose refund has a start among these records, and no result. Nobody can know whether it was made. */
function inDoubt(records) {
  const placeOf = ({ within, step, index }) => [within, step, index].join();
  const orders = new Map();
  const started = new Set();
  for (const record of records) {
    const calls = record.type === 'call' ? [[record.index, record.call]] : (record.message?.toolCalls?.entries() ?? []);
    for (const [index, { name, args }] of calls)
      if (name === 'refund') orders.set(placeOf({ ...record, index }), args.id);
    const id = orders.get(placeOf(record));
    if (record.type === 'start' && id !== undefined) started.add(id);
    if (record.type === 'result') started.delete(id);
  }
  return [...started];
}

/** Takes the thread one stretch further, as a process that knows nothing of those before it. */
async function takeOn(toolwright, { threads, atWrite, ...job }) {
  const agent = toolwright.createAgent({ ...refunder(toolwright, job), threads: watched(threads, atWrite) });
  const thread = await agent.threads.read('t');
  if (!thread?.messages.length) return agent.invoke('Refund the late orders.', { threadId: 't' });
  return agent.resume('t', { decisions: decisionsOn(thread.status === 'approval' ? thread.pending : []) });
}

module.exports = { DENIED, ORDERS, VALUE, decisionsOn, inDoubt, refunder, takeOn };

async function main({ database, ledger, idempotent, killAt }) {
  const { appendFileSync } = require('node:fs');
  const { threads, close } = await require('toolwright/sqlite').openSqlite(database, { leaseMs: 1000 });
  let points = 0;
  const { output, pending } = await takeOn(require('toolwright'), {
    threads,
    idempotent,
    atWrite: () => ++points === killAt && process.kill(process.pid, 'SIGKILL'),
    onRefund: (refund) => appendFileSync(ledger, `${JSON.stringify(refund)}\n`),
  });
  console.log(JSON.stringify({ output, pending, points }));
  await close();
}

if (require.main === module) void main(JSON.parse(process.argv[2]));
