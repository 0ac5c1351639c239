import { IsIn, IsInt, IsString, Max, Min } from 'class-validator';
import { createAgent } from 'toolwright';
import { print } from './print-calls';
import { sampleModel } from './sample-model';

class Ticket {
  @IsString()
  summary!: string;

  @IsIn(['billing', 'access', 'other'])
  topic!: string;

  @IsInt()
  @Min(1)
  @Max(3)
  urgency!: number;
}

async function main(): Promise<void> {
  const answer = (urgency: number): string => JSON.stringify({ summary: 'Charged twice', topic: 'billing', urgency });
  // The script's first answer is out of range, and goes back to the model with the reason.
  const agent = createAgent({ model: sampleModel([answer(9), answer(3)]), outputSchema: Ticket });
  const { structured } = await agent.invoke('File a ticket: I was charged twice, please help today!');
  print(`${structured?.topic}, urgency ${structured?.urgency}: ${structured?.summary}`);
}

void main();
