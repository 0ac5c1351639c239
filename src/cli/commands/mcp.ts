import { finished } from 'node:stream/promises';
import { serveHttp, serveStdio } from '../../mcp';
import type { McpServerOptions } from '../../mcp';
import type { CommandLine } from '../command-line';
import { counted } from '../counted';
import { describeError } from '../describe-error';
import { loadSubject } from '../load/subject';
import { note, output, print } from '../terminal/output';
import { closeAll, stopSignal } from './shutdown';

export async function mcp(line: CommandLine): Promise<number> {
  const { flags } = line;
  const { tools, storage } = await loadSubject(line);
  const options: McpServerOptions = {
    toolkits: tools,
    context: flags.context,
    elicitApproval: flags['elicit-approval'],
    onError: (error) => note(describeError(error, flags)),
  };
  const http = flags.http || flags.port !== undefined ? await serveHttp({ ...options, port: flags.port }) : undefined;
  const server = http ?? (await serveStdio({ ...options, output }));
  const stopped = stopSignal();
  note(`Serving ${counted(tools.scanned.length, 'tool')} over ${http ? 'HTTP' : 'standard input and output'}.`);
  if (http) print(http.url);
  await (http ? stopped : Promise.race([stopped, finished(process.stdin, { writable: false })]));
  await closeAll(server, storage);
  return 0;
}
