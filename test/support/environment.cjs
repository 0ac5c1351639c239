// Jest gives each test file a context of its own, and loads every module into it anew. This keeps that isolation, and
// takes away three of its costs.
const { AsyncLocalStorage } = require('node:async_hooks');
const vm = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

const { compileFunction } = vm;
const scripts = new Map();

// Jest compiles a module again for each context. A script is compiled once, and can run in all of them.
vm.compileFunction = (code, parameters, options) => {
  if (!options?.parsingContext) return compileFunction(code, parameters, options);
  const { filename, parsingContext } = options;
  if (scripts.get(filename)?.code !== code) {
    const script = new vm.Script(`(function (${parameters}) {\n${code}\n})`, { filename, lineOffset: -1 });
    scripts.set(filename, { code, script });
  }
  return scripts.get(filename).script.runInContext(parsingContext);
};

// Jest makes an AsyncLocalStorage for each file and leaves it on. Before Node 24, each one slows every later promise
// of the worker.
const { run } = AsyncLocalStorage.prototype;
const storages = new Set();
AsyncLocalStorage.prototype.run = function (...args) {
  storages.add(this);
  return run.apply(this, args);
};

/** The language's own globals, without those that fake timers replace. */
const BUILT_INS = vm
  .runInNewContext('Object.getOwnPropertyNames(globalThis)')
  .filter((name) => !['undefined', 'NaN', 'Infinity', 'eval', 'console', 'Date', 'Intl'].includes(name));

module.exports = class extends TestEnvironment {
  constructor(...args) {
    super(...args);
    // Each read of a global such as `Object` leaves the context and passes a proxy. A constant is found before that.
    vm.runInContext(`const { ${BUILT_INS} } = this;`, this.context);
  }

  async teardown() {
    for (const storage of storages) storage.disable();
    storages.clear();
    await super.teardown();
  }
};
