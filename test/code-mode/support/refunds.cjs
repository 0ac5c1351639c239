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

/** Takes the thread one stretch further, as a process that knows nothing of those before it. */
async function takeOn({ createAgent, createTool }, { threads, idempotent, atWrite, onRefund }) {
  const toolkits = [
    createTool({ name: 'late_orders', description: 'Lists them.', readOnly: true, run: () => ORDERS }),
    createTool({
      name: 'refund',
      description: 'Refunds one.',
      schema: { type: 'object' },
      approval: ({ cents }) => cents > 1000,
      idempotent,
      run: ({ id, cents }, { idempotencyKey }) => (onRefund({ id, idempotencyKey }), cents),
    }),
  ];
  const toolCalls = [{ id: 'job', name: 'run_code', args: { code: SCRIPT } }];
  const model = {
    async generate({ messages }) {
      const { role, content } = messages.at(-1);
      if (role === 'tool') return { message: { role: 'assistant', content }, finish: 'stop' };
      return { message: { role: 'assistant', content: '', toolCalls }, finish: 'tool_calls' };
    },
  };
  const agent = createAgent({ model, toolkits, codeMode: true, threads: watched(threads, atWrite) });
  const thread = await agent.threads.read('t');
  if (!thread?.messages.length) return agent.invoke('Refund the late orders.', { threadId: 't' });
  const pending = thread.status === 'approval' ? thread.pending : [];
  const decisions = Object.fromEntries(pending.map(({ id, args }) => [id, { approve: args.id !== DENIED }]));
  return agent.resume('t', { decisions });
}

module.exports = { DENIED, ORDERS, VALUE, takeOn };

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
