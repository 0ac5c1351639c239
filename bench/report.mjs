// node report.mjs   Writes the figures in results/ into docs/performance.md, and draws its chart.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const at = (file) => path.join(import.meta.dirname, file);
const read = (file) => JSON.parse(fs.readFileSync(at(file), 'utf8'));
const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(value < 1 ? 2 : 3);
const table = (rows) =>
  [rows[0], rows[0].map(() => '---'), ...rows.slice(1)].map((row) => `| ${row.join(' | ')} |`).join('\n');

const PEERS = { runTools: 'openai runTools', ai: 'AI SDK', agents: 'OpenAI Agents', langchain: 'LangChain' };
const OURS = { toolwright: 'toolwright', 'toolwright-dto': 'with DTOs' };
const SCENARIOS = [
  ['short', 'One call and an answer'],
  ['steps20', '20 steps'],
  ['steps200', '200 steps'],
  ['parallel50', '50 parallel calls'],
  ['tools500', '500 tools'],
  ['streamText', '2,000 text deltas'],
  ['streamArgs100k', '100 KB of streamed arguments'],
  ['cold', 'Cold import and first run'],
];

const ids = Object.keys({ ...OURS, ...PEERS });
const speed = SCENARIOS.map(([name, label]) => {
  const results = read(`results/${name}.json`);
  const floor = results.floor.median.cpuMs;
  return { label, floor, ratios: Object.fromEntries(ids.map((id) => [id, results[id].median.cpuMs / floor])) };
});
const heap = read('results/concurrent.json');
const { growth, heapMB } = read('results/growth.json');
const versions = ['openai', 'ai', '@openai/agents', 'langchain', '@langchain/langgraph', 'zod'].map(
  (name) => `${name} ${read(`node_modules/${name}/package.json`).version}`,
);
const kilobytes = (id) => `${figure(heap[id].median.liveKBPerRun)} KB`;
const ratio = (value) => (Number.isNaN(value) ? 'did not finish' : figure(value));

const sections = {
  setting: `Node ${process.versions.node} on ${os.availableParallelism()} shared cores (${os.cpus()[0].model.trim()}, ${os.type()}), with ${versions.join(', ')}.`,
  speed: table([
    ['Scenario', 'Hand-written loop', ...Object.values({ ...OURS, ...PEERS })],
    ...speed.map(({ label, floor, ratios }) => [label, `${figure(floor)} ms`, ...ids.map((id) => ratio(ratios[id]))]),
    ['Live heap per run', kilobytes('floor'), ...ids.map(kilobytes)],
  ]),
  growth: table([
    ['Scenario', 'Size', 'CPU ms', 'At ten times the size', 'Factor'],
    ...growth.map(({ name, size, usual, tenfold }) => [
      name,
      size.toLocaleString('en'),
      figure(usual),
      figure(tenfold),
      figure(tenfold / usual),
    ]),
  ]),
  turns: table([
    ['Threads in', 'Calls in the turn', 'Earlier turns', 'CPU ms', 'LangGraph', 'Ratio'],
    ...read('results/storage-turns.json').map(({ name, calls, earlier, ours, theirs }) => [
      name,
      calls,
      earlier,
      ...[ours.cpuMs, theirs.cpuMs, ours.cpuMs / theirs.cpuMs].map(figure),
    ]),
  ]),
  pages: table([
    ['Page', 'In', 'ms among 10,000 rows', 'Among 100,000', 'Factor'],
    ...read('results/storage-pages.json').map(({ page, name, few, many }) => [
      page,
      name,
      ...[few, many, many / few].map(figure),
    ]),
  ]),
  sizes: table([
    ['Threads in', 'Steps', 'Bytes a step', 'Times the transcript'],
    ...read('results/storage-sizes.json').map(({ name, length, bytes, transcript }) => [
      name,
      ...[length, bytes / length, bytes / transcript].map(figure),
    ]),
  ]),
  heap: `The live heap was ${heapMB[0].toFixed(2)} MB after a warm-up, and ${heapMB.at(-1).toFixed(2)} MB after 50,000 more runs on the same executor.`,
};

let page = fs.readFileSync(at('../docs/performance.md'), 'utf8');
for (const [name, text] of Object.entries(sections)) {
  page = page.replace(new RegExp(`(<!-- ${name} -->)[^]*?(<!-- end -->)`), `$1\n\n${text}\n\n$2`);
}
fs.writeFileSync(at('../docs/performance.md'), page);

const [LEFT, UNIT, ROW, TOP] = [215, 150, 44, 56];
const bar = (y, value, fill, note = '') => {
  const width = Math.round(Math.min(value, 3) * UNIT);
  return `<rect x="${LEFT}" y="${y}" width="${width}" height="14" rx="2" fill="${fill}"/><text x="${LEFT + width + 6}" y="${y + 12}">${figure(value)}${note}</text>`;
};
const rows = speed.map(({ label, ratios }, index) => {
  const y = TOP + index * ROW;
  const [best] = Object.keys(PEERS)
    .filter((id) => ratios[id])
    .sort((a, b) => ratios[a] - ratios[b]);
  const name = `<text x="${LEFT - 10}" y="${y + 20}" text-anchor="end">${label}</text>`;
  return name + bar(y, ratios.toolwright, '#2563eb') + bar(y + 16, ratios[best], '#b6bfcc', ` ${PEERS[best]}`);
});
const height = TOP + speed.length * ROW + 24;
fs.writeFileSync(
  at('../docs/performance.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 830 ${height}" font-family="sans-serif" font-size="12" fill="#1f2937">
<rect width="830" height="${height}" fill="#fff"/>
<text x="16" y="26" font-size="15">CPU time as a multiple of a hand-written loop: <tspan fill="#2563eb" font-weight="bold">toolwright</tspan> and the best peer (bars end at 3)</text>
<path d="M${LEFT + UNIT} ${TOP - 8}V${height - 26}" stroke="#9ca3af" stroke-dasharray="3"/>
<text x="${LEFT + UNIT}" y="${height - 10}" text-anchor="middle">hand-written loop</text>
${rows.join('\n')}
</svg>
`,
);
