import { Container, Service } from 'typedi';
import { Arg, createAgent, InjectToolCallId, Tool, Toolkit } from 'toolwright';
import { print, printCalls } from './print-calls';
import { sampleModel } from './sample-model';

@Service()
class AuditLog {
  readonly lines: string[] = [];
}

@Toolkit()
class Audit {
  constructor(private readonly log: AuditLog) {}

  // The model sees only `action`. The id ties the log's line to the call in the conversation.
  @Tool({ description: 'Record what the user did.' })
  logAction(@Arg('action') action: string, @InjectToolCallId() callId: string): void {
    this.log.lines.push(`[${callId}] ${action}`);
  }
}

async function main(): Promise<void> {
  const model = sampleModel([{ calls: [{ name: 'log_action', args: { action: 'Opened HTML Basics' } }] }, 'Recorded.']);
  await createAgent({ model, toolkits: [Audit] }).invoke('Record that I opened HTML Basics.', {
    callbacks: [printCalls],
  });
  print(`Audit log: ${Container.get(AuditLog).lines.join('; ')}`);
}

void main();
