import { Arg, createAgent, Tool, ToolException, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

const description = 'Get the weather in a city.';

function forecast(city: string): string {
  if (city !== 'Oslo') throw new ToolException(`There is no forecast for ${city}.`);
  return 'Light snow, -3 °C';
}

@Toolkit({ prefix: 'weather' })
class Weather {
  @Tool({ description, handleToolError: false })
  unhandled(@Arg('city') city: string): string {
    return forecast(city);
  }

  @Tool({ description, handleToolError: true })
  ownMessage(@Arg('city') city: string): string {
    return forecast(city);
  }

  @Tool({ description, handleToolError: 'The forecast is not available.' })
  fixedText(@Arg('city') city: string): string {
    return forecast(city);
  }

  @Tool({ description, handleToolError: (error) => `${error.message} Offer Oslo instead.` })
  computedText(@Arg('city') city: string): string {
    return forecast(city);
  }
}

async function main(): Promise<void> {
  for (const name of ['weather_unhandled', 'weather_own_message', 'weather_fixed_text', 'weather_computed_text']) {
    const model = sampleModel([{ calls: [{ name, args: { city: 'Atlantis' } }] }, 'I have no forecast for Atlantis.']);
    const agent = createAgent({ model, toolkits: [{ toolkit: Weather, only: [name] }] });
    await agent.invoke('How is the weather in Atlantis?', { callbacks: [printCalls] }).then(
      ({ output }) => print(`Answer: ${output}`),
      (error: unknown) =>
        error instanceof ToolException ? print(`The run rejected: ${error.message}`) : Promise.reject(error),
    );
  }
}

void main();
