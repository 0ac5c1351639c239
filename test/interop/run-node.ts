import { runNode as run } from '../support/run-node';

export const runNode = (...args: string[]) => run(args);
