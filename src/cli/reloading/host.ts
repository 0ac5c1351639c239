import { Session } from 'node:inspector';
import { isAbsolute, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Inspection } from '../../inspector/inspection';
import { conversationalAgent } from '../chosen-model';
import { CommandLineError } from '../command-line';
import { closeAll } from '../commands/shutdown';
import { describeError } from '../describe-error';
import { loadSubject } from '../load/subject';
import type { Subject } from '../load/subject';
import { note } from '../terminal/output';
import type { Host, Question, Response } from './messages';

// The process in which the inspector runs the user's module. Each reload starts a new one, so nothing old stays.

const OWN_FOLDER = join(__dirname, '../..') + sep;
const send = (response: Response): Promise<unknown> => new Promise((sent) => process.send!(response, sent));

let subject: Subject | undefined;
let inspection: Inspection | undefined;

const host: Host = {
  async load(line, handover) {
    try {
      subject = await loadSubject(line);
      const agent = conversationalAgent(subject, line.flags);
      if (!agent && !handover)
        note('There is no agent, so the page has no chat. Pass --model or --fake-model to get one.');
      inspection = new Inspection({ tools: agent?.tools ?? subject.tools, agent, context: line.flags.context });
      if (handover) await inspection.takeOver(handover);
      return { files: projectFiles() };
    } catch (error) {
      const message = describeError(error, line.flags);
      return { files: projectFiles(), error: { message, isUsage: error instanceof CommandLineError } };
    }
  },
  answer: (name, request) => inspection!.answer(name, request),
  handOver: () => inspection!.handOver(),
};

/** Only the debugger can list ES modules, and only `require` knows of JSON files. */
function projectFiles(): string[] {
  const names = Object.keys(require.cache);
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params: { url } }) =>
    names.push(url.startsWith('file:') ? fileURLToPath(url) : url),
  );
  session.post('Debugger.enable');
  session.disconnect();
  return names.filter((name) => isAbsolute(name) && !name.includes('node_modules') && !name.startsWith(OWN_FOLDER));
}

process.on('message', async ({ inspector, method, args }: Question) => {
  await send({ inspector, value: await Reflect.apply(host[method], host, args) });
});
process.on('uncaughtException', (error) => {
  void send({ inspector: 'fatal', value: describeError(error, {}) }).then(() => process.exit(1));
});
// Ctrl-C reaches every process. This one ends when the command hangs up.
process.on('SIGINT', () => {});
process.on('disconnect', () => void closeAll(inspection, subject?.storage).finally(() => process.exit()));
