import { setTimeout as sleep } from 'node:timers/promises';
import { Arg, createAgent, InjectRuntime, Int, Tool, Toolkit } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Reports {
  @Tool({ description: 'Build the sales report for a year.' })
  async buildReport(
    @Arg('year', { type: () => Int }) year: number,
    @InjectRuntime() runtime: ToolRuntime,
  ): Promise<string> {
    for (const quarter of [1, 2, 3, 4]) {
      await sleep(50, undefined, { signal: runtime.signal });
      runtime.streamWriter(`quarter ${quarter} of 4`);
    }
    return `Sales in ${year}: 1.2 million.`;
  }
}

async function main(): Promise<void> {
  const model = sampleModel([{ calls: [{ name: 'build_report', args: { year: 2025 } }] }, 'Sales were 1.2 million.']);
  for await (const event of createAgent({ model, toolkits: [Reports] }).stream('Report on 2025.')) {
    printCalls(event);
    if (event.type === 'progress') print(`  progress ${String(event.data)}`);
    if (event.type === 'text') print(`  text    ${JSON.stringify(event.text)}`);
    if (event.type === 'done') print(`Answer: ${event.result.output}`);
  }
}

void main();
