import { IsString } from 'class-validator';
import { createAgent, InjectRuntime, Tool, Toolkit } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

class Session {
  @IsString()
  userId!: string;
}

@Toolkit()
class Accounts {
  private readonly balances = new Map([
    ['u1', 5000],
    ['u2', 1200],
  ]);

  // The tool takes no arguments, so the model cannot ask for somebody else's account.
  @Tool({ description: "Get the current user's balance." })
  getBalance(@InjectRuntime() runtime: ToolRuntime<Session>): object {
    return { euros: this.balances.get(runtime.context.userId) };
  }
}

async function main(): Promise<void> {
  const model = sampleModel([{ calls: [{ name: 'get_balance' }] }, 'You have 1,200 euros.']);
  const agent = createAgent({ model, toolkits: [Accounts], contextSchema: Session });
  const { output } = await agent.invoke('What is my balance?', { context: { userId: 'u2' }, callbacks: [printCalls] });
  print(`Answer: ${output}`);
}

void main();
