// The process that soak.mjs kills. It talks on its threads without end, and writes what really happens into the ledger.
const { randomUUID } = require('node:crypto');
const { appendFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { createAgent, createTool } = require('../dist/index.js');

const write = (ledger, ...entry) => appendFileSync(ledger, `${JSON.stringify(entry)}\n`);

const ROUNDS = [['charge', 'stock', 'charge'], ['refund'], ['charge']];

/** It reads its next step from the conversation, so any process can go on where another stopped. */
const model = {
  async generate({ messages }) {
    const start = messages.findLastIndex(({ role }) => role === 'user');
    const order = messages[start].content;
    const step = messages.slice(start).filter(({ role }) => role === 'assistant').length;
    const toolCalls = ROUNDS[step]?.map((name, index) => {
      const id = `${order}_${step}${index}`;
      return { id, name, args: { id } };
    });
    return toolCalls
      ? { message: { role: 'assistant', content: '', toolCalls }, finish: 'tool_calls' }
      : { message: { role: 'assistant', content: `Done: ${order}` }, finish: 'stop' };
  },
};

function open(location) {
  const options = { leaseMs: 2000 };
  return location.startsWith('postgres')
    ? require('../dist/storage/postgres/index.js').openPostgres(location, options)
    : require('../dist/storage/sqlite/index.js').openSqlite(location, options);
}

function agentOn({ threads }, ledger) {
  async function pay({ id }) {
    const receipt = randomUUID();
    await sleep(Math.random() * 2);
    write(ledger, 'effect', id, receipt);
    await sleep(Math.random() * 2);
    return receipt;
  }
  const schema = { type: 'object', properties: { id: { type: 'string' } } };
  const tool = (name, options) => createTool({ name, description: name, schema, run: pay, ...options });
  const stock = tool('stock', { idempotent: true, run: () => 'In stock.' });
  return createAgent({ model, threads, toolkits: [tool('charge'), tool('refund', { approval: true }), stock] });
}

/** Finishes what the thread was doing, and then has one more message answered. */
async function converse(agent, threadId, ledger, onWork = () => {}) {
  const note = (event) => {
    onWork();
    if (event.type === 'tool_result') write(ledger, 'told', event.message.toolCallId, event.message.content);
  };
  const options = { threadId, callbacks: [note] };
  async function finish(result) {
    while (result.stopReason === 'approval') {
      const decisions = Object.fromEntries(result.pending.map(({ id }) => [id, { approve: true }]));
      result = await agent.resume(threadId, { callbacks: [note], decisions });
    }
    write(ledger, 'answered', result.output);
    return result;
  }
  const status = (await agent.threads.read(threadId))?.status;
  if (status && status !== 'finished') await finish(await agent.resume(threadId, { callbacks: [note] }));
  const order = randomUUID().slice(-12);
  const result = await finish(await agent.invoke(order, options));
  if (result.output !== `Done: ${order}`) throw new Error(`A wrong answer: ${result.output}`);
  return result;
}

/** A busy machine cannot always keep so short a lease. The run has then stopped, and is resumed like any other. */
function throwUnlessSlow(error) {
  if (!error.message.includes('too slowly')) throw error;
}

async function work({ location, ledger, ids, events }) {
  const agent = agentOn(await open(location), ledger);
  const onWork = () => --events === 0 && process.send('due');
  for (const threadId of ids) {
    void (async () => {
      for (;;) await converse(agent, threadId, ledger, onWork).catch(throwUnlessSlow);
    })();
  }
}

if (process.send) {
  process.on('disconnect', () => process.exit(1));
  void work(JSON.parse(process.argv[2]));
}
module.exports = { agentOn, converse, open };
