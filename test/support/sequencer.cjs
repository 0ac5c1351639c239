const { default: Sequencer } = require('@jest/test-sequencer');

/** These take long for their size. The first two import nothing of `src`, so the third compiles it for all workers. */
const SLOW = [
  'cli/loading',
  'docs',
  'storage/outage',
  'models/transport',
  'cli/check',
  'toolkits/sqlite',
  'samples',
  'storage/recovery',
  'schema/bfcl',
];
const rank = ({ path }) => [...SLOW, ''].findIndex((name) => path.endsWith(`${name}.test.ts`));

/** Starts the slow files first, or one of them would run alone at the end. With no cache, jest goes by size. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
};
