import { Arg, createAgent, Tool, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

const TITLES = ['Python Basics', 'Python for Data', 'HTML Basics'];

const matching = (keyword: string): string =>
  TITLES.filter((title) => title.toLowerCase().includes(keyword.toLowerCase())).join(', ');

@Toolkit()
class CourseSearch {
  @Tool({ description: 'Find courses by keyword.' })
  searchNormal(@Arg('keyword') keyword: string): string {
    return matching(keyword);
  }

  @Tool({ description: 'Find courses by keyword.', returnDirect: true })
  searchDirect(@Arg('keyword') keyword: string): string {
    return matching(keyword);
  }
}

async function main(): Promise<void> {
  for (const name of ['search_normal', 'search_direct']) {
    const model = sampleModel([{ calls: [{ name, args: { keyword: 'Python' } }] }, 'Begin with Python Basics.']);
    const agent = createAgent({ model, toolkits: [{ toolkit: CourseSearch, only: [name] }] });
    print(`With ${name}:`);
    const { output, stopReason } = await agent.invoke('Find Python courses.', { callbacks: [printCalls] });
    print(`  output  ${output} (${stopReason})`);
  }
}

void main();
