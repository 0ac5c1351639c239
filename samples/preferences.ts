import { Arg, Command, createAgent, Tool, toolMessage, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

type Preferences = Record<string, string>;

@Toolkit()
class Settings {
  @Tool({ description: "Save one of the user's preferences." })
  setPreference(@Arg('name') name: string, @Arg('value') value: string): Command {
    const messages = [toolMessage({ content: `Saved ${name}.` })];
    return new Command({ update: { preferences: { [name]: value }, messages } });
  }
}

async function main(): Promise<void> {
  const set = (name: string, value: string): { name: string; args: object } => ({
    name: 'set_preference',
    args: { name, value },
  });
  const agent = createAgent({
    model: sampleModel([{ calls: [set('language', 'French'), set('theme', 'dark')] }, 'Both are saved.']),
    toolkits: [Settings],
    // Both calls write one key in the same round. The reducer merges their writes.
    state: {
      preferences: {
        default: (): Preferences => ({ theme: 'light' }),
        reducer: (old, update) => ({ ...old, ...update }),
      },
    },
  });
  const { state } = await agent.invoke('Set my language to French, and my theme to dark.', { callbacks: [printCalls] });
  print(`State: ${JSON.stringify(state)}`);
}

void main();
