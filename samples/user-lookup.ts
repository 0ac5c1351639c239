import { Arg, createAgent, Int, Tool, ToolException, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Toolkit()
class Users {
  private readonly plans = new Map([[1, 'premium']]);

  // With no handleToolError, the exception reaches the caller.
  @Tool({ description: 'Look up a user by id.' })
  getUser(@Arg('id', { type: () => Int, minimum: 1 }) id: number): object {
    if (!this.plans.has(id)) throw new ToolException(`There is no user ${id}.`);
    return { id, plan: this.plans.get(id) };
  }
}

async function main(): Promise<void> {
  for (const id of [1, 999]) {
    const model = sampleModel([{ calls: [{ name: 'get_user', args: { id } }] }, 'User 1 is on the premium plan.']);
    try {
      const { output } = await createAgent({ model, toolkits: [Users] }).invoke(`Who is user ${id}?`, {
        callbacks: [printCalls],
      });
      print(`Answer: ${output}`);
    } catch (error) {
      if (!(error instanceof ToolException)) throw error;
      print(`The run rejected: ${error.message}`);
    }
  }
}

void main();
