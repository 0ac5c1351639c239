import { serve } from '../../inspector/server';
import type { CommandLine } from '../command-line';
import { Reloader } from '../reloading/reloader';
import { note, print } from '../terminal/output';
import { closeAll, stopSignal } from './shutdown';

export async function inspect(line: CommandLine): Promise<number> {
  const inspector = await serve(await Reloader.start(line), line.flags.port);
  const stopped = stopSignal();
  note('The inspector runs real tools, for anyone on this machine who has its address. Ctrl-C stops it.');
  print(inspector.url);
  await stopped;
  await closeAll(inspector);
  return 0;
}
