const { join } = require('node:path');
const { buildSync } = require('esbuild');
const { dependencies, peerDependencies } = require('../../../package.json');

const root = join(__dirname, '../../..');
/** What a program loads at its start goes into the bundle. The other packages are native, or loaded late or never. */
const BUNDLED = ['pg', 'reflect-metadata', 'typedi', 'class-transformer'];

/** A program as the text of one file, which starts several times faster than its sources. */
exports.bundle = (program) =>
  buildSync({
    entryPoints: [program],
    tsconfig: join(root, 'tsconfig.json'),
    bundle: true,
    platform: 'node',
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
    write: false,
    logLevel: 'error',
  }).outputFiles[0].text;

/** For `fork`. Extra certificates would take as long to load as Node itself. */
exports.forkOptions = {
  env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_PATH: join(root, 'node_modules') },
  execArgv: [],
};
