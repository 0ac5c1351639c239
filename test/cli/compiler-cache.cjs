// Preloaded into the command. It keeps V8's code for the TypeScript compiler, as NODE_COMPILE_CACHE does from Node 22 on.
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { createRequire, wrap } = require('node:module');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

const cache = process.env.COMPILER_CACHE;
const compiler = require.resolve('typescript');
const load = require.extensions['.js'];

require.extensions['.js'] = (module, filename) => {
  if (filename !== compiler) return load(module, filename);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(wrap(readFileSync(filename, 'utf8')), { filename, cachedData });
  script.runInThisContext()(module.exports, createRequire(filename), module, filename, dirname(filename));
  if (cachedData) return;
  // By then it holds the functions that were compiled on first use.
  process.on('exit', () => {
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
    renameSync(`${cache}.${process.pid}`, cache);
  });
};
