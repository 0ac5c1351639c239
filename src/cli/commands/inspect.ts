import type { CommandLine } from '../command-line';
import { startInspector } from '../inspector/server';
import { loadSubject } from '../load/subject';
import { conversationalAgent } from '../chosen-model';
import { note, print } from '../terminal/output';
import { closeAll, stopSignal } from './shutdown';

export async function inspect(line: CommandLine): Promise<number> {
  const { context, port } = line.flags;
  const subject = await loadSubject(line);
  const agent = conversationalAgent(subject, line.flags);
  const inspector = await startInspector({ tools: agent?.tools ?? subject.tools, agent, context, port });
  const stopped = stopSignal();
  if (!agent) note('There is no agent, so the page has no chat. Pass --model or --fake-model to get one.');
  note('The inspector runs real tools, for anyone on this machine who has its address. Ctrl-C stops it.');
  print(inspector.url);
  await stopped;
  await closeAll(inspector, subject.storage);
  return 0;
}
